package dev.millrace.cluster.catalog;

import java.io.IOException;
import java.util.function.UnaryOperator;

/** A node's way to the catalog. Any thread may call, but only {@link #current} under an engine. */
public interface CatalogStore {
  /** This node's copy, which may be stale. Its version never goes back. */
  Catalog current();

  /**
   * The latest version, by a linearizable read.
   *
   * @throws IOException if no majority of its voters answered within a few seconds
   */
  Catalog latest() throws IOException;

  /**
   * Applies a change to the latest version by compare-and-set, and returns the outcome. The change
   * runs again whenever another came first, and even after it took effect if the answer was lost.
   *
   * @throws IOException as {@link #latest}; the change may then have been made or not
   */
  Catalog update(UnaryOperator<Catalog> change) throws IOException;

  /** Runs a signal after each change of the copy. It must not wait. */
  void onChange(Runnable signal);
}
