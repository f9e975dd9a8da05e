package dev.millrace.broker.internal.command;

import java.util.ArrayList;
import java.util.List;

/** One blocked command. */
final class Wait extends Alarm {
  static final long NO_SIGNAL = Long.MAX_VALUE;

  private static final int ARGUMENT_BYTES = 48;

  /** For each key, as if no other command waited there. */
  private static final int LINE_BYTES = 280;

  private static final int SELECTIVE_LINE_BYTES = 900;

  final Call call;
  final Blocking blocking;
  final long deadlineNanos;
  final List<WaitLine.Spot> spots = new ArrayList<>(2);

  /** Set when the command, run again, still finds nothing. */
  boolean blockedAgain;

  /** As its line's was, if it has been woken but has not yet run. */
  long quietUntil = NO_SIGNAL;

  Wait(Call call, Blocking blocking, long deadlineNanos) {
    this.call = call;
    this.blocking = blocking;
    this.deadlineNanos = deadlineNanos;
  }

  /** See {@link Call#quietUntil}. */
  long quietUntil() {
    long position = quietUntil;
    for (WaitLine.Spot spot : spots) {
      position = Math.min(position, spot.line().quietUntil);
    }
    return position;
  }

  long heapBytes() {
    boolean selective = !spots.isEmpty() && !spots.get(0).line().concern.interest().isInAnyChange();
    long bytes = (long) spots.size() * (selective ? SELECTIVE_LINE_BYTES : LINE_BYTES);
    for (byte[] argument : call.args()) {
      bytes += ARGUMENT_BYTES + (long) argument.length;
    }
    return bytes;
  }

  @Override
  void ring(long dueNanos) {
    call.engine().waits.onAlarm(this, dueNanos);
  }
}
