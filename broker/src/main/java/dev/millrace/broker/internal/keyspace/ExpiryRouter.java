package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.Value;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Takes over the values of some keys when they expire. */
public interface ExpiryRouter {
  /** Whether it wants this key. It must not use the keyspace. */
  boolean routes(int database, byte[] key);

  /** A free key that can keep the value of a wanted key, if that is no string. */
  byte[] placeFor(Database database, byte[] key);

  /**
   * Called for a wanted key right after its deletion, inside any lookup. It may write.
   *
   * @param keptAt the key from {@link #placeFor}, if the value has been put there already
   */
  void route(Database database, byte[] key, Value value, byte @Nullable [] keptAt);

  /** Replaces a database's routes with these, which are in their stored form. */
  void replaceAll(int database, List<byte[]> routes);

  /**
   * Adds the jobs that a cluster's backup caught on their way between shards to their queues, since
   * a single broker forwards none.
   */
  void deliverOutboxes(Database db, Runnable afterEachJob);
}
