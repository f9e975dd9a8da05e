package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.timer.Alarm;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One blocked command. It is also the alarm for its own timeout. */
public final class BlockedCall extends Alarm implements Attachment {
  static final long NO_SIGNAL = Long.MAX_VALUE;

  private static final int ARGUMENT_BYTES = 48;

  /** What waiting at one key takes, if no other command waits there. */
  private static final int QUEUE_BYTES = 280;

  private static final int SELECTIVE_QUEUE_BYTES = 900;

  private final BlockedCommands owner;
  final Call call;
  final Blocking blocking;
  final long deadlineNanos;
  final List<WaitQueue.Node> nodes = new ArrayList<>(2);

  /** Set when the command, run again, still finds nothing. */
  boolean blockedAgain;

  /** Its queue's {@code quietUntil}, from when it is woken until it has run. */
  long quietUntil = NO_SIGNAL;

  /** Runs when the wait ends, however it does. */
  @Nullable Runnable onEnd;

  BlockedCall(BlockedCommands owner, Call call, Blocking blocking, long deadlineNanos) {
    this.owner = owner;
    this.call = call;
    this.blocking = blocking;
    this.deadlineNanos = deadlineNanos;
  }

  /** The command that a session waits in, or null. */
  public static @Nullable BlockedCall of(Session session) {
    return (BlockedCall) session.attachment(Kind.BLOCKED_CALL);
  }

  public Call call() {
    return call;
  }

  /** Whether the command has just run again, and goes on waiting. */
  public boolean isBlockedAgain() {
    return blockedAgain;
  }

  /** See {@link Call#quietUntil}. */
  long quietUntil() {
    long position = quietUntil;
    for (WaitQueue.Node node : nodes) {
      position = Math.min(position, node.queue().quietUntil);
    }
    return position;
  }

  @Override
  public long heapBytes() {
    boolean selective =
        !nodes.isEmpty() && !nodes.get(0).queue().condition.interest().isInAnyChange();
    long bytes = (long) nodes.size() * (selective ? SELECTIVE_QUEUE_BYTES : QUEUE_BYTES);
    for (byte[] argument : call.args()) {
      bytes += ARGUMENT_BYTES + (long) argument.length;
    }
    return bytes;
  }

  @Override
  protected void fire(long dueNanos) {
    owner.onAlarm(this, dueNanos);
  }

  @Override
  public void onDetached() {
    owner.remove(this);
    if (onEnd != null) {
      onEnd.run();
    }
  }
}
