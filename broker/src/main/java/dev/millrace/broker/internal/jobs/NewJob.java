package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.Nullable;

/** A request to add one job. */
public final class NewJob {
  /** What an add does about its options' deduplication key. */
  public enum Dedup {
    UNTIL_FINISHED,
    THROTTLE,
    DEBOUNCE
  }

  public final byte[] payload;
  public final JobOptions options;
  public byte @Nullable [] id;

  /** Whether it takes the place of a job with its id, unless that is running. */
  public boolean replaces;

  public long dueAtMillis = Job.UNSET;
  public Dedup dedup = Dedup.UNTIL_FINISHED;
  public long throttleMillis;

  public NewJob(byte[] payload, JobOptions options) {
    this.payload = payload;
    this.options = options;
  }
}
