package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.time.Clock;

/** How fast a counter rises. An idle broker sleeps, so the samples are taken when somebody asks. */
final class Rate {
  private static final long MIN_WINDOW_NANOS = MILLISECONDS.toNanos(500);

  private final Clock clock;
  private long windowStartNanos;
  private long totalBeforeWindow;
  private long perSecond;

  Rate(Clock clock) {
    this.clock = clock;
    windowStartNanos = clock.monotonicNanos();
  }

  /** The mean over the last window, which ends now unless it would be too short. */
  long perSecond(long total) {
    long nanos = clock.monotonicNanos() - windowStartNanos;
    if (nanos >= MIN_WINDOW_NANOS) {
      perSecond = Math.round((total - totalBeforeWindow) * 1e9 / nanos);
      restart(total);
    }
    return perSecond;
  }

  void restart(long total) {
    windowStartNanos = clock.monotonicNanos();
    totalBeforeWindow = total;
  }
}
