package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.Value;

/** Acts on something that befell a value. It may write, as part of the running step. */
@FunctionalInterface
public interface ValueHandler {
  void handle(Database database, byte[] key, Value value);
}
