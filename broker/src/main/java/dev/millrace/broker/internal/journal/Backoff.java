package dev.millrace.broker.internal.journal;

import java.util.concurrent.TimeUnit;

/** Spaces out the retries of something that keeps failing. For one thread. */
public final class Backoff {
  private final long firstNanos;
  private final long longestNanos;
  private long delayNanos;
  private long failedAtNanos;

  public Backoff(long firstMillis, long longestMillis) {
    firstNanos = TimeUnit.MILLISECONDS.toNanos(firstMillis);
    longestNanos = TimeUnit.MILLISECONDS.toNanos(longestMillis);
  }

  /** Notes a failure, and returns the nanoseconds until the next attempt. */
  public long failed() {
    failedAtNanos = System.nanoTime();
    delayNanos = Math.min(Math.max(firstNanos, 2 * delayNanos), longestNanos);
    return delayNanos;
  }

  public void reset() {
    delayNanos = 0;
  }

  public long remainingNanos() {
    return delayNanos == 0 ? 0 : Math.max(0, delayNanos - (System.nanoTime() - failedAtNanos));
  }
}
