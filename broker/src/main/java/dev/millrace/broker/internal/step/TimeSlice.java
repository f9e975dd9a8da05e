package dev.millrace.broker.internal.step;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.time.Clock;

/**
 * Bounds a batch in time. Only the engine's holder may call.
 *
 * <p>It costs a command no reading of the clock: it uses those that the slow log takes, which leave
 * out only commands that cannot be slow.
 */
public final class TimeSlice {
  private static final long LENGTH_NANOS = MILLISECONDS.toNanos(2);

  private final Clock clock;
  private long endNanos;
  private boolean over;

  public TimeSlice(Clock clock) {
    this.clock = clock;
  }

  public void begin() {
    endNanos = clock.monotonicNanos() + LENGTH_NANOS;
    over = false;
  }

  /** Whether the holder should let the engine go before its next step. */
  public boolean isOver() {
    return over;
  }

  /** Reads the clock after work that may have been slow, and returns the reading. */
  public long check() {
    long nowNanos = clock.monotonicNanos();
    over = nowNanos >= endNanos;
    return nowNanos;
  }
}
