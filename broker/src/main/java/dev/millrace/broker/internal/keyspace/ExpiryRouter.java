package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.Value;
import java.util.List;

/** Takes over the values of some keys when they expire. */
public interface ExpiryRouter {
  /** Whether it wants this key. It must not use the keyspace. */
  boolean routes(int database, byte[] key);

  /** Called for a wanted key right after its deletion, inside any lookup. It may write. */
  void route(Database database, byte[] key, Value value);

  /** Replaces a database's routes with these, which are in their stored form. */
  void replaceAll(int database, List<byte[]> routes);
}
