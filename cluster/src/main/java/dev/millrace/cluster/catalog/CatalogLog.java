package dev.millrace.cluster.catalog;

import java.io.IOException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The catalog's Raft log, as a writer reaches it. */
@FunctionalInterface
public interface CatalogLog {
  /**
   * Appends a whole catalog, which counts only if it is the next version, or else nothing, to read.
   * Either way it returns the catalog that holds once the entry is committed.
   */
  Catalog submit(@Nullable Catalog proposal) throws IOException;

  /** See {@link CatalogStore#update}. */
  default Catalog update(UnaryOperator<Catalog> change) throws IOException {
    Catalog latest = submit(null);
    for (int attempt = 0; attempt < 100; attempt++) {
      Catalog changed = change.apply(latest);
      if (changed.equals(latest)) {
        return latest;
      }
      latest = submit(changed.next());
      if (latest.equals(changed.next())) {
        return latest;
      }
    }
    throw new IOException("other changes to the catalog kept coming first");
  }
}
