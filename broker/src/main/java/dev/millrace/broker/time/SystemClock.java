package dev.millrace.broker.time;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;

final class SystemClock implements Clock {
  private final long originNanos = System.nanoTime();

  @Override
  public long wallMillis() {
    return System.currentTimeMillis();
  }

  @Override
  public long wallMicros() {
    Instant now = Instant.now();
    return SECONDS.toMicros(now.getEpochSecond()) + NANOSECONDS.toMicros(now.getNano());
  }

  @Override
  public long naturalMillis() {
    return wallMillis();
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
    return MICROSECONDS.toNanos(MILLISECONDS.toMicros(wallMillis) - wallMicros());
  }
}
