package dev.millrace.broker.time;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

/** The broker's only source of time. Any thread may call. */
public interface Clock {
  static Clock system() {
    return new SystemClock();
  }

  /** Unix time, for deadlines that are stored. */
  long wallMillis();

  /** Unix time, as finely as the clock knows it. */
  default long wallMicros() {
    return MILLISECONDS.toMicros(wallMillis());
  }

  /**
   * Wall time without the leaps that a test has made on purpose. A gap in it is time in which the
   * broker did not run, and a leap is not. By default, whatever moves both of a clock's times is
   * taken for a leap.
   */
  default long naturalMillis() {
    long wallMillis = wallMillis();
    long monotonicNanos = monotonicNanos();
    if (wallMillis() != wallMillis) {
      // A leap has come between the two readings.
      wallMillis = wallMillis();
      monotonicNanos = monotonicNanos();
    }
    return wallMillis - NANOSECONDS.toMillis(monotonicNanos);
  }

  /** Time that never jumps, for timeouts. It starts near zero. */
  long monotonicNanos();

  /**
   * How far past a stored deadline the wall clock must read for it to be due. A real clock drops
   * the fraction of a millisecond when a deadline is set, so it needs 1 never to be early.
   */
  int slackMillis();

  /** How long to sleep until the wall clock reads {@code wallMillis}. */
  long nanosUntil(long wallMillis);

  /** Names timers that a clock which moves in leaps must fire, as no sleep would end in time. */
  default void attach(Timers timers) {}

  default void detach(Timers timers) {}

  /** One broker's timers. */
  interface Timers {
    /** Fires what is due, and returns the nanoseconds until the next deadline. */
    long fireDue();
  }
}
