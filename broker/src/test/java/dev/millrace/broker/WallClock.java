package dev.millrace.broker;

import dev.millrace.broker.time.Clock;
import java.util.concurrent.atomic.AtomicLong;

/** A clock whose wall time a test sets, while its monotonic time stands still. */
class WallClock implements Clock {
  final AtomicLong millis = new AtomicLong(TestBroker.START.toEpochMilli());

  @Override
  public long wallMillis() {
    return millis.get();
  }

  @Override
  public long monotonicNanos() {
    return 0;
  }

  @Override
  public int slackMillis() {
    return 0;
  }

  @Override
  public long nanosUntil(long wallMillis) {
    return wallMillis <= millis.get() ? 0 : Long.MAX_VALUE;
  }
}
