package dev.millrace.broker.command;

import dev.millrace.broker.types.Keyed;
import org.jspecify.annotations.Nullable;

/** The commands blocked on one key, in order of arrival. Joining and leaving take constant time. */
final class WaitLine extends Keyed {
  final int database;

  /** Queued to be served. */
  boolean ready;

  private @Nullable Spot first;
  private @Nullable Spot last;
  private int observers;

  /** One command's place in one line. */
  final class Spot {
    final Wait wait;
    @Nullable Spot next;
    private @Nullable Spot previous;

    private Spot(Wait wait) {
      this.wait = wait;
    }

    WaitLine line() {
      return WaitLine.this;
    }

    /** Leaves the line, and returns it. */
    WaitLine leave() {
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
      observers -= competes(wait) ? 0 : 1;
      return WaitLine.this;
    }
  }

  WaitLine(int database, byte[] key) {
    super(key);
    this.database = database;
  }

  @Nullable Spot first() {
    return first;
  }

  boolean hasObservers() {
    return observers > 0;
  }

  /** Joins at the end, once, even if the command names the key twice. */
  void join(Wait wait) {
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
    observers += competes(wait) ? 0 : 1;
    wait.spots.add(spot);
  }

  static boolean competes(Wait wait) {
    return wait.blocking.mode() == Blocking.Mode.COMPETING;
  }

  static boolean observesLoss(Wait wait) {
    return wait.blocking.mode() == Blocking.Mode.OBSERVING_LOSS;
  }
}
