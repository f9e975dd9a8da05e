package dev.millrace.broker.internal.timer;

/** Something that waits in one {@link TimerQueue}, and remembers its place there. */
public interface Timer {
  /** The place of a timer that is in no queue. */
  int UNSCHEDULED = -1;

  int place();

  void place(int place);
}
