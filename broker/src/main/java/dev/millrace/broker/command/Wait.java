package dev.millrace.broker.command;

import java.util.ArrayList;
import java.util.List;

/** One blocked command. */
final class Wait extends Alarm {
  final Call call;
  final Blocking blocking;
  final long deadlineNanos;
  final List<WaitLine.Spot> spots = new ArrayList<>(2);

  /** Set when the command, run again, still finds nothing. */
  boolean blockedAgain;

  Wait(Call call, Blocking blocking, long deadlineNanos) {
    this.call = call;
    this.blocking = blocking;
    this.deadlineNanos = deadlineNanos;
  }

  @Override
  void ring(long dueNanos) {
    call.engine().waits.onAlarm(this, dueNanos);
  }
}
