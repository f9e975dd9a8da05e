package dev.millrace.broker.internal.timer;

/** Something that the engine does at a time on the monotonic clock. */
public abstract class Alarm implements Timer {
  private int place = UNSCHEDULED;

  /** Runs when the alarm is due. It is no longer scheduled by then. */
  protected abstract void fire(long dueNanos);

  @Override
  public final int place() {
    return place;
  }

  @Override
  public final void place(int place) {
    this.place = place;
  }
}
