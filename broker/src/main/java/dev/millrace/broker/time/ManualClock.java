package dev.millrace.broker.time;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** A clock that moves only when told to. */
public final class ManualClock implements Clock {
  private final long originMillis;
  private final AtomicLong elapsedNanos = new AtomicLong();

  public ManualClock(Instant start) {
    originMillis = start.toEpochMilli();
  }

  public void advance(Duration step) {
    elapsedNanos.addAndGet(step.toNanos());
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
