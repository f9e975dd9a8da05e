package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.Durability;
import java.util.Arrays;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out positions and knows what became of each.
 *
 * <p>While the journal is down, every position after the last durable one is lost, including those
 * not handed out yet. A rebuild ends that range with a fresh durable position, which stands for the
 * rebuilt state and serves as the read barrier.
 */
final class Positions {
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private record Waiter(long position, Runnable signal) {}

  private final PriorityQueue<Waiter> waiters =
      new PriorityQueue<>(Comparator.comparingLong(Waiter::position));
  private final Runnable onWait;
  private volatile long awaited;
  private volatile long last;
  private volatile long durable;

  /**
   * The ranges of lost positions, in ascending order, as pairs of an inclusive start and an
   * exclusive end. While the journal is down, and before it opens, the last range has no end, so
   * the length is odd.
   */
  private volatile long[] lostBounds = {1};

  /**
   * @param onWait runs when somebody begins to wait for a position that is pending
   */
  Positions(Runnable onWait) {
    this.onWait = onWait;
  }

  /** For one thread at a time, as are {@link #rebuilt} and {@link #resume}. */
  long next() {
    long position = last + 1;
    last = position;
    return position;
  }

  long last() {
    return last;
  }

  long durable() {
    return durable;
  }

  Durability durability(long position) {
    // The order of the two reads matters: a rebuild records its losses before it moves the durable
    // position past them.
    long durableNow = durable;
    int index = Arrays.binarySearch(lostBounds, position);
    int boundsPassed = index >= 0 ? index + 1 : -index - 1;
    if (boundsPassed % 2 == 1) {
      return Durability.LOST;
    }
    return position <= durableNow ? Durability.DURABLE : Durability.PENDING;
  }

  void whenSettled(long position, Runnable signal) {
    (addWaiter(position, signal) ? onWait : signal).run();
  }

  /** Whether somebody has waited for a position that is not durable. */
  boolean isAwaited() {
    return awaited > durable;
  }

  private synchronized boolean addWaiter(long position, Runnable signal) {
    boolean pending = durability(position) == Durability.PENDING;
    if (pending) {
      waiters.add(new Waiter(position, signal));
      awaited = Math.max(awaited, position);
    }
    return pending;
  }

  /** Makes everything up to a position durable. Returns false if a failure came first. */
  synchronized boolean confirm(long position) {
    if (isDown()) {
      return false;
    }
    durable = Math.max(durable, position);
    return true;
  }

  /** Marks as lost the pending positions, and all that follow until {@link #resume}. */
  synchronized void fail() {
    if (!isDown()) {
      addBound(durable + 1);
    }
  }

  /**
   * Notes that the state again holds only durable records. The journal stays down. The caller must
   * have taken a position since the last rebuild, so that no lost range is empty.
   */
  synchronized void rebuilt() {
    long position = next();
    addBound(position);
    addBound(position + 1);
    durable = position;
  }

  /** Accepts records again, unless one was lost since the rebuild. */
  synchronized boolean resume() {
    if (last != durable) {
      return false;
    }
    removeBound();
    return true;
  }

  boolean isDown() {
    return lostBounds.length % 2 == 1;
  }

  private void addBound(long position) {
    long[] bounds = Arrays.copyOf(lostBounds, lostBounds.length + 1);
    bounds[bounds.length - 1] = position;
    lostBounds = bounds;
  }

  private void removeBound() {
    lostBounds = Arrays.copyOf(lostBounds, lostBounds.length - 1);
  }

  /** Runs the signals of settled positions, outside the lock. */
  void runSignals() {
    for (Waiter waiter = nextSettled(); waiter != null; waiter = nextSettled()) {
      try {
        waiter.signal.run();
      } catch (RuntimeException e) {
        LOG.warn("Could not wake a client that waits for the journal", e);
      }
    }
  }

  private synchronized @Nullable Waiter nextSettled() {
    Waiter first = waiters.peek();
    return first == null || durability(first.position) == Durability.PENDING
        ? null
        : waiters.poll();
  }
}
