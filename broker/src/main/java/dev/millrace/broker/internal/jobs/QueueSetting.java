package dev.millrace.broker.internal.jobs;

/** What {@code QUEUE.CONFIG} sets. The order is stored. */
public enum QueueSetting {
  CONCURRENCY(QueueSetting.NONE, 1, QueueSetting.NONE),
  RATE_LIMIT(QueueSetting.NONE, 1, QueueSetting.NONE),
  RATE_PERIOD(1000, 1, Job.MAX_MILLIS),
  GROUP_CONCURRENCY(1, 1, QueueSetting.NONE),
  GROUP_RATE_LIMIT(QueueSetting.NONE, 1, QueueSetting.NONE),
  GROUP_RATE_PERIOD(1000, 1, Job.MAX_MILLIS),
  MAX_STALLS(10, 0, QueueSetting.NONE),
  KEEP_COMPLETED(1000, 0, QueueSetting.NONE),
  KEEP_COMPLETED_AGE(QueueSetting.NONE, 0, QueueSetting.NONE),
  KEEP_FAILED(QueueSetting.NONE, 0, QueueSetting.NONE),
  KEEP_FAILED_AGE(QueueSetting.NONE, 0, QueueSetting.NONE),
  KEEP_EVENTS(10_000, 0, 1_000_000),
  KEEP_EVENT_BYTES(16 << 20, 0, 1L << 40),
  RESEND_WINDOW(120_000, 0, Job.MAX_MILLIS),
  RESEND_IDS(250_000, 0, 2_000_000),
  MAX_WAITING(QueueSetting.NONE, 0, QueueSetting.NONE),
  DEFAULT_ATTEMPTS(1, 1, Integer.MAX_VALUE),
  DEFAULT_BACKOFF(0, 0, Job.MAX_MILLIS),
  DEFAULT_BACKOFF_EXPONENTIAL(0, 0, 1),
  DEFAULT_MAX_BACKOFF(QueueSetting.NONE, 1, QueueSetting.NONE),
  DEFAULT_JITTER(0, 0, 100),
  DEFAULT_TIMEOUT(QueueSetting.NONE, 1, QueueSetting.NONE),
  HALT_GROUPS(0, 0, 1),
  MAX_WAITING_AGE(QueueSetting.NONE, 1, QueueSetting.NONE);

  /** No limit. Nothing reaches it, so comparisons need no special case. */
  public static final long NONE = Long.MAX_VALUE;

  final long initial;
  private final long min;
  private final long max;

  QueueSetting(long initial, long min, long max) {
    this.initial = initial;
    this.min = min;
    this.max = max;
  }

  public String label() {
    return Labels.of(this);
  }

  public boolean takesNone() {
    return max == NONE;
  }

  public long min() {
    return min;
  }

  /** The greatest number that it takes. */
  public long max() {
    return Math.min(max, Job.MAX_MILLIS);
  }
}
