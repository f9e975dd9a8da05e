package dev.millrace.broker.internal.keyspace;

/** Makes the changes that a value's {@code dueAtMillis} asked for. */
@FunctionalInterface
public interface DueHandler {
  /**
   * Does a bounded share of what is due at {@code key}. It is called again for as long as the value
   * stays due, so it must make progress.
   */
  void onDue(Database database, byte[] key);
}
