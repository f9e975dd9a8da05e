package dev.millrace.broker.internal.blocking;

import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Interest;
import dev.millrace.broker.internal.types.Value;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The commands that are blocked on one key and wait for the same thing, in order of arrival.
 * Joining and leaving take constant time.
 */
final class WaitQueue {
  /** What the commands of one queue have in common. */
  record Condition(int typeCode, Blocking.Mode mode, Predicate<Value> mayServe, Interest interest) {
    static Condition of(Blocking blocking, int keyIndex) {
      return new Condition(
          blocking.type().code(),
          blocking.mode(),
          blocking.mayServe(),
          blocking.interests().apply(keyIndex));
    }
  }

  final KeyWaiters waiters;
  final Condition condition;

  /** Whether a change has woken it, and it has yet to be served. */
  boolean ready;

  /** The last position before the signal that made it ready; see {@link Call#quietUntil}. */
  long quietUntil = BlockedCall.NO_SIGNAL;

  private @Nullable Node first;
  private @Nullable Node last;

  /** One command's place in one queue. */
  final class Node {
    final BlockedCall wait;
    @Nullable Node next;
    private @Nullable Node previous;

    private Node(BlockedCall wait) {
      this.wait = wait;
    }

    WaitQueue queue() {
      return WaitQueue.this;
    }

    /** Leaves the queue, and returns it. */
    WaitQueue leave() {
      if (previous == null) {
        first = next;
      } else {
        previous.next = next;
      }
      if (next == null) {
        last = previous;
      } else {
        next.previous = previous;
      }
      return WaitQueue.this;
    }
  }

  WaitQueue(KeyWaiters waiters, Condition condition) {
    this.waiters = waiters;
    this.condition = condition;
  }

  @Nullable Node first() {
    return first;
  }

  /** Joins at the end, once, even if the command names the key twice. */
  void join(BlockedCall wait) {
    if (last != null && last.wait == wait) {
      return;
    }
    Node node = new Node(wait);
    node.previous = last;
    if (last == null) {
      first = node;
    } else {
      last.next = node;
    }
    last = node;
    wait.nodes.add(node);
  }
}
