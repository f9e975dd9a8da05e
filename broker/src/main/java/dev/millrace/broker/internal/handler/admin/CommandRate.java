package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.time.Clock;

/** Commands a second. An idle broker sleeps, so the samples are taken when somebody asks. */
final class CommandRate {
  private static final long MIN_WINDOW_NANOS = MILLISECONDS.toNanos(500);

  private final Clock clock;
  private long windowStartNanos;
  private long callsBeforeWindow;
  private long perSecond;

  CommandRate(Clock clock) {
    this.clock = clock;
    windowStartNanos = clock.monotonicNanos();
  }

  /** The mean over the last window, which ends now unless it would be too short. */
  long perSecond(long totalCalls) {
    long nanos = clock.monotonicNanos() - windowStartNanos;
    if (nanos >= MIN_WINDOW_NANOS) {
      perSecond = Math.round((totalCalls - callsBeforeWindow) * 1e9 / nanos);
      restart(totalCalls);
    }
    return perSecond;
  }

  void restart(long totalCalls) {
    windowStartNanos = clock.monotonicNanos();
    callsBeforeWindow = totalCalls;
  }
}
