package dev.millrace.broker.time;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A clock that moves only when told to. */
public final class ManualClock implements Clock {
  private final long originMillis;
  private volatile Reading now = new Reading(0, 0);
  private final List<Timers> attached = new CopyOnWriteArrayList<>();

  private record Reading(long elapsedNanos, long stalledMillis) {}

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
      skip(Duration.ofNanos(nanos));
      leftNanos -= nanos;
      freeNanos = fireDue();
    }
  }

  /** Moves on at once and fires nothing. What has become due fires late. */
  public synchronized void skip(Duration step) {
    now = new Reading(now.elapsedNanos + step.toNanos(), now.stalledMillis);
  }

  /** As {@link #skip}, but as if the broker's process were stopped meanwhile: no lease runs. */
  public synchronized void stall(Duration step) {
    now = new Reading(now.elapsedNanos + step.toNanos(), now.stalledMillis + step.toMillis());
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
    return originMillis + now.elapsedNanos / 1_000_000;
  }

  @Override
  public long naturalMillis() {
    return now.stalledMillis;
  }

  @Override
  public long monotonicNanos() {
    return now.elapsedNanos;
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
