package dev.millrace.client;

/** Does a job. Delivery is at least once, so doing one twice should be harmless. */
@FunctionalInterface
public interface JobHandler<T> {
  /**
   * Returning completes the job and throwing fails this attempt, unless the job was told otherwise.
   */
  void handle(Job<T> job) throws Exception;
}
