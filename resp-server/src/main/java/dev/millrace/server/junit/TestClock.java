package dev.millrace.server.junit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.time.Clock;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A clock that runs or stands still, plus the leaps that a test has made. */
final class TestClock implements Clock {
  private final Clock base;
  private final ManualClock leaps = new ManualClock(Instant.EPOCH);
  private volatile long rewoundMillis;

  /** Stands in for the base during a leap, so that each timer fires at its own time. */
  private volatile @Nullable Reading held;

  private record Reading(long wallMicros, long naturalMillis, long monotonicNanos) {}

  TestClock(Clock base) {
    this.base = base;
  }

  synchronized void advance(Duration step) {
    held = new Reading(base.wallMicros(), base.naturalMillis(), base.monotonicNanos());
    try {
      leaps.advance(step);
      // Without this, a step as long as a TTL could end just short of it.
      leaps.advance(Duration.ofMillis(slackMillis()));
    } finally {
      held = null;
    }
    leaps.advance(Duration.ZERO);
  }

  /**
   * Undoes the leaps of the wall time until it is only {@code aheadMillis} ahead. Monotonic time
   * cannot go back.
   */
  synchronized void rewind(long aheadMillis) {
    rewoundMillis = leaps.wallMillis() - aheadMillis;
  }

  @Override
  public long wallMillis() {
    return Math.floorDiv(wallMicros(), 1000);
  }

  @Override
  public long wallMicros() {
    Reading reading = held;
    long baseMicros = reading == null ? base.wallMicros() : reading.wallMicros();
    return baseMicros + MILLISECONDS.toMicros(aheadMillis());
  }

  @Override
  public long naturalMillis() {
    Reading reading = held;
    return reading == null ? base.naturalMillis() : reading.naturalMillis();
  }

  @Override
  public long monotonicNanos() {
    Reading reading = held;
    long baseNanos = reading == null ? base.monotonicNanos() : reading.monotonicNanos();
    return baseNanos + leaps.monotonicNanos();
  }

  @Override
  public int slackMillis() {
    return base.slackMillis();
  }

  @Override
  public long nanosUntil(long wallMillis) {
    return base.nanosUntil(wallMillis - aheadMillis());
  }

  @Override
  public void attach(Timers timers) {
    leaps.attach(timers);
  }

  @Override
  public void detach(Timers timers) {
    leaps.detach(timers);
  }

  /** How far the leaps have moved the wall time. */
  long aheadMillis() {
    return leaps.wallMillis() - rewoundMillis;
  }
}
