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
  /** What the commands of one line have in common. */
  record Concern(int typeCode, Blocking.Mode mode, Predicate<Value> mayServe, Interest interest) {
    static Concern of(Blocking blocking, int keyIndex) {
      return new Concern(
          blocking.type().code(),
          blocking.mode(),
          blocking.mayServe(),
          blocking.interests().apply(keyIndex));
    }
  }

  final KeyWaiters home;
  final Concern concern;

  /** Queued to be served. */
  boolean ready;

  /** The last position before the signal that made it ready; see {@link Call#quietUntil}. */
  long quietUntil = BlockedCall.NO_SIGNAL;

  private @Nullable Spot first;
  private @Nullable Spot last;

  /** One command's place in one line. */
  final class Spot {
    final BlockedCall wait;
    @Nullable Spot next;
    private @Nullable Spot previous;

    private Spot(BlockedCall wait) {
      this.wait = wait;
    }

    WaitQueue line() {
      return WaitQueue.this;
    }

    /** Leaves the line, and returns it. */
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

  WaitQueue(KeyWaiters home, Concern concern) {
    this.home = home;
    this.concern = concern;
  }

  @Nullable Spot first() {
    return first;
  }

  /** Joins at the end, once, even if the command names the key twice. */
  void join(BlockedCall wait) {
    if (last != null && last.wait == wait) {
      return;
    }
    Spot spot = new Spot(wait);
    spot.previous = last;
    if (last == null) {
      first = spot;
    } else {
      last.next = spot;
    }
    last = spot;
    wait.spots.add(spot);
  }
}
