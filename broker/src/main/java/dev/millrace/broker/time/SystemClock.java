package dev.millrace.broker.time;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Instant;

final class SystemClock implements Clock {
  private final long originNanos = System.nanoTime();

  @Override
  public long wallMillis() {
    return System.currentTimeMillis();
  }

  @Override
  public long monotonicNanos() {
    return System.nanoTime() - originNanos;
  }

  @Override
  public int slackMillis() {
    return 1;
  }

  @Override
  public long nanosUntil(long wallMillis) {
    Instant now = Instant.now();
    long wholeMillis = Math.max(wallMillis - now.toEpochMilli(), 0);
    return MILLISECONDS.toNanos(wholeMillis) - now.getNano() % 1_000_000;
  }
}
