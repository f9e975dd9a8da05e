package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.timer.Timer;

/** Something that the engine does at a time on the monotonic clock. */
abstract class Alarm implements Timer {
  private int place = UNSCHEDULED;

  /** The alarm has already left its queue. */
  abstract void ring(long dueNanos);

  @Override
  public final int place() {
    return place;
  }

  @Override
  public final void place(int place) {
    this.place = place;
  }
}
