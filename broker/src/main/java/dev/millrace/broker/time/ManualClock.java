package dev.millrace.broker.time;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to. */
public final class ManualClock implements Clock {
  private final long originMillis;
  private final AtomicLong elapsedNanos = new AtomicLong();
  private final List<Timers> attached = new CopyOnWriteArrayList<>();

  public ManualClock(Instant start) {
    originMillis = start.toEpochMilli();
  }

  /** Moves on, stopping at each deadline on the way until its timers have fired. */
  public synchronized void advance(Duration step) {
    if (step.isNegative()) {
      throw new IllegalArgumentException("a clock cannot advance by " + step);
    }
    long leftNanos = step.toNanos();
    long freeNanos = fireDue();
    while (leftNanos > 0) {
      // Timers that are held back stay due, and must not stop the clock.
      long nanos = freeNanos <= 0 ? leftNanos : Math.min(freeNanos, leftNanos);
      elapsedNanos.addAndGet(nanos);
      leftNanos -= nanos;
      freeNanos = fireDue();
    }
  }

  /** Moves on at once and fires nothing, as if the machine had slept. */
  public synchronized void skip(Duration step) {
    elapsedNanos.addAndGet(step.toNanos());
  }

  private long fireDue() {
    return attached.stream().mapToLong(Timers::fireDue).min().orElse(Long.MAX_VALUE);
  }

  @Override
  public void attach(Timers timers) {
    attached.add(timers);
  }

  @Override
  public void detach(Timers timers) {
    attached.remove(timers);
  }

  @Override
  public long wallMillis() {
    return originMillis + elapsedNanos.get() / 1_000_000;
  }

  @Override
  public long monotonicNanos() {
    return elapsedNanos.get();
  }

  @Override
  public int slackMillis() {
    return 0;
  }

  @Override
  public long nanosUntil(long wallMillis) {
    return wallMillis <= wallMillis() ? 0 : Long.MAX_VALUE;
  }
}
