package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.config.OutputLimit;
import dev.millrace.broker.internal.engine.Engine;

/**
 * Holds one connection to {@code client-output-buffer-limit}. Callers hold the engine, unless a
 * method says otherwise.
 */
final class OutputBufferLimit {

  private final Engine engine;
  private long overSoftLimitSinceNanos;
  private volatile boolean overSoftLimit;
  private boolean tripped;

  OutputBufferLimit(Engine engine) {
    this.engine = engine;
  }

  /** Returns whether a limit is broken, or ever was. */
  boolean check(long unsentBytes, boolean subscriber) {
    OutputLimit limit = engine.settings().outputLimit(subscriber);
    boolean over = limit.softBytes() > 0 && unsentBytes >= limit.softBytes();
    if (over != overSoftLimit) {
      overSoftLimit = over;
      overSoftLimitSinceNanos = engine.clock().monotonicNanos();
    } else if (over) {
      long overNanos = engine.clock().monotonicNanos() - overSoftLimitSinceNanos;
      tripped |= NANOSECONDS.toSeconds(overNanos) >= limit.softSeconds();
    }
    tripped |= limit.hardBytes() > 0 && unsentBytes >= limit.hardBytes();
    tripped |= unsentBytes >= engine.settings().heap().clientBytes();
    return tripped;
  }

  boolean isTripped() {
    return tripped;
  }

  /** Whether the last check found the soft limit passed. Any thread may call. */
  boolean isOverSoftLimit() {
    return overSoftLimit;
  }
}
