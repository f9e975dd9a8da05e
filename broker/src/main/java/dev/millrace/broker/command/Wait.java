package dev.millrace.broker.command;

import dev.millrace.broker.time.Timer;
import java.util.ArrayList;
import java.util.List;

/** One blocked command. */
final class Wait implements Timer {
  final Call call;
  final Blocking blocking;
  final long deadlineNanos;
  final List<WaitLine.Spot> spots = new ArrayList<>(2);

  /** Set when the command, run again, still finds nothing. */
  boolean blockedAgain;

  private int place = UNSCHEDULED;

  Wait(Call call, Blocking blocking, long deadlineNanos) {
    this.call = call;
    this.blocking = blocking;
    this.deadlineNanos = deadlineNanos;
  }

  @Override
  public int place() {
    return place;
  }

  @Override
  public void place(int place) {
    this.place = place;
  }
}
