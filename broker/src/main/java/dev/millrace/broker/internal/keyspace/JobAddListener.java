package dev.millrace.broker.internal.keyspace;

/** Hears of each job that a command or a timer adds. It must not use the keyspace. */
@FunctionalInterface
public interface JobAddListener {
  /**
   * Returns what to run if the step is undone.
   *
   * @param packed the job as it was added, which never changes
   */
  Runnable added(byte[] queueKey, byte[] packed);
}
