package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.Value;

/** Acts on a value that has come to a key or left it. It may write, as part of the running step. */
@FunctionalInterface
public interface ValueHandler {
  void handle(Database database, byte[] key, Value value);
}
