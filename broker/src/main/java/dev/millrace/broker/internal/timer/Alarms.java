package dev.millrace.broker.internal.timer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.time.Clock;

/**
 * The scheduled {@link Alarm}s, which the timer thread fires. Only the engine's holder may call.
 */
public final class Alarms {
  private final Clock clock;
  private final TimerQueue<Alarm> queue = new TimerQueue<>();

  public Alarms(Clock clock) {
    this.clock = clock;
  }

  /** Adds the alarm or moves it. {@link TimerQueue#NEVER} cancels it. */
  public void schedule(Alarm alarm, long deadlineNanos) {
    queue.schedule(alarm, deadlineNanos);
  }

  public void scheduleNow(Alarm alarm) {
    schedule(alarm, clock.monotonicNanos());
  }

  public void scheduleAfter(Alarm alarm, long millis) {
    schedule(alarm, nanosAfter(millis));
  }

  public void cancel(Alarm alarm) {
    queue.cancel(alarm);
  }

  /** The deadline that lies this far ahead. */
  public long nanosAfter(long millis) {
    long nanos = clock.monotonicNanos() + MILLISECONDS.toNanos(millis);
    // A time that overflows is centuries away.
    return nanos > 0 ? nanos : TimerQueue.NEVER;
  }

  public long firstDeadlineNanos() {
    return queue.firstDeadline();
  }

  /** Fires the earliest alarm and returns true, unless it is not yet due. */
  public boolean fireNext() {
    if (queue.size() == 0 || queue.firstDeadline() > clock.monotonicNanos()) {
      return false;
    }
    long dueNanos = queue.firstDeadline();
    Alarm alarm = queue.first();
    queue.cancel(alarm);
    alarm.fire(dueNanos);
    return true;
  }
}
