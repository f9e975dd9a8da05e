package dev.millrace.broker.internal.jobs;

/**
 * Fills in the options that a new job leaves to its queue. The job then stores them as its own, so
 * nothing else needs to know where they came from.
 */
public final class QueueDefaults {
  private QueueDefaults() {}

  /** The options must not belong to a stored job yet. */
  public static void apply(JobQueue queue, JobOptions options) {
    if (options.attempts == 1 && !options.isPinned(JobOptions.PINS_ATTEMPTS)) {
      options.attempts = (int) queue.get(QueueSetting.DEFAULT_ATTEMPTS);
    }
    if (options.timeoutMillis == Job.UNSET && !options.isPinned(JobOptions.PINS_TIMEOUT)) {
      options.timeoutMillis = millis(queue, QueueSetting.DEFAULT_TIMEOUT);
    }
    // The queue's cap and jitter belong to its backoff, and must not shorten a job's own.
    if (options.backoff == JobOptions.Backoff.NONE && queue.get(QueueSetting.DEFAULT_BACKOFF) > 0) {
      applyBackoff(queue, options);
    }
    options.pins = 0;
  }

  private static void applyBackoff(JobQueue queue, JobOptions options) {
    options.backoff =
        queue.get(QueueSetting.DEFAULT_BACKOFF_EXPONENTIAL) == 1
            ? JobOptions.Backoff.EXPONENTIAL
            : JobOptions.Backoff.FIXED;
    options.backoffMillis = queue.get(QueueSetting.DEFAULT_BACKOFF);
    if (options.maxBackoffMillis == Job.UNSET) {
      options.maxBackoffMillis = millis(queue, QueueSetting.DEFAULT_MAX_BACKOFF);
    }
    if (options.jitterPercent == 0 && !options.isPinned(JobOptions.PINS_JITTER)) {
      options.jitterPercent = (int) queue.get(QueueSetting.DEFAULT_JITTER);
    }
  }

  private static long millis(JobQueue queue, QueueSetting setting) {
    return queue.get(setting) == QueueSetting.NONE ? Job.UNSET : queue.get(setting);
  }
}
