package dev.millrace.broker.internal.timer;

import java.util.Arrays;

/**
 * Timers in order of deadline, and of arrival among equal deadlines. Not thread-safe.
 *
 * <p>It is a four-way heap in pages, so growing never copies it. Each timer lies in a slot, and the
 * heap holds only numbers: sifting touches no timer and gives the collector nothing to track.
 */
public final class TimerQueue<T extends Timer> {
  /** The deadline of an empty queue. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final int PAGE_BITS = 10;
  private static final int PAGE_SIZE = 1 << PAGE_BITS;
  private static final int PAGE_MASK = PAGE_SIZE - 1;

  /** For each rank in the heap, a deadline and then a ticket: an arrival number above a slot. */
  private long[][] heap = {};

  // By slot. Those below the size are in use.
  private Timer[][] timers = {};
  private int[][] ranks = {};

  private int size;
  private int arrivals;

  public int size() {
    return size;
  }

  public long firstDeadline() {
    return size == 0 ? NEVER : deadlineAt(0);
  }

  /** The earliest timer of a queue that is not empty. */
  public T first() {
    return get(0);
  }

  /** The timer at a rank below {@link #size}. Only the first follows a useful order. */
  public T get(int rank) {
    return timerIn((int) ticketAt(rank));
  }

  /** Adds the timer or moves it. {@link #NEVER} cancels it. */
  public void schedule(T timer, long deadline) {
    int slot = timer.place();
    if (deadline == NEVER) {
      cancel(timer);
    } else if (slot == Timer.UNSCHEDULED) {
      int last = size++;
      ensurePage(last >> PAGE_BITS);
      lay(timer, last);
      sift(last, deadline, ticket(arrivals++, last));
    } else if (deadlineAt(rankOf(slot)) != deadline) {
      sift(rankOf(slot), deadline, ticket(arrivals++, slot));
    }
  }

  @SuppressWarnings("NullAway") // Vacated slots and pages are never read.
  public void cancel(T timer) {
    int slot = timer.place();
    if (slot == Timer.UNSCHEDULED) {
      return;
    }
    timer.place(Timer.UNSCHEDULED);
    int last = --size;
    if (rankOf(slot) != last) {
      sift(rankOf(slot), deadlineAt(last), ticketAt(last));
    }
    if (slot != last) {
      int rank = rankOf(last);
      lay(timerIn(last), slot);
      store(rank, deadlineAt(rank), ticket((int) (ticketAt(rank) >> Integer.SIZE), slot));
    }
    timers[last >> PAGE_BITS][last & PAGE_MASK] = null;
    int surplusPage = (last >> PAGE_BITS) + 2;
    if (surplusPage < timers.length && timers[surplusPage] != null) {
      timers[surplusPage] = null;
      ranks[surplusPage] = null;
      heap[surplusPage] = null;
    }
  }

  /** Gives the turn of {@code timer}, if it has one, to {@code successor}. */
  public void replace(T timer, T successor) {
    int slot = timer.place();
    if (slot != Timer.UNSCHEDULED) {
      timer.place(Timer.UNSCHEDULED);
      lay(successor, slot);
    }
  }

  private void ensurePage(int page) {
    if (page == timers.length) {
      timers = Arrays.copyOf(timers, page * 2 + 1);
      ranks = Arrays.copyOf(ranks, page * 2 + 1);
      heap = Arrays.copyOf(heap, page * 2 + 1);
    }
    if (timers[page] == null) {
      heap[page] = new long[PAGE_SIZE * 2];
      ranks[page] = new int[PAGE_SIZE];
      timers[page] = new Timer[PAGE_SIZE];
    }
  }

  private void sift(int start, long deadline, long ticket) {
    int rank = start;
    while (rank > 0 && !precedes((rank - 1) >> 2, deadline, ticket)) {
      int parent = (rank - 1) >> 2;
      store(rank, deadlineAt(parent), ticketAt(parent));
      rank = parent;
    }
    if (rank == start) {
      for (int child = earliestChild(rank);
          child < size && precedes(child, deadline, ticket);
          child = earliestChild(rank)) {
        store(rank, deadlineAt(child), ticketAt(child));
        rank = child;
      }
    }
    store(rank, deadline, ticket);
  }

  private int earliestChild(int rank) {
    int first = (int) Math.min(rank * 4L + 1, size);
    int earliest = first;
    for (int child = first + 1; child < Math.min(first + 4, size); child++) {
      if (precedes(child, deadlineAt(earliest), ticketAt(earliest))) {
        earliest = child;
      }
    }
    return earliest;
  }

  /** Arrival numbers wrap around, which can only swap ties that came two billion arrivals apart. */
  private boolean precedes(int rank, long deadline, long ticket) {
    long own = deadlineAt(rank);
    return own < deadline || (own == deadline && ticketAt(rank) - ticket < 0);
  }

  private static long ticket(int arrival, int slot) {
    return (long) arrival << Integer.SIZE | slot;
  }

  private void lay(T timer, int slot) {
    timers[slot >> PAGE_BITS][slot & PAGE_MASK] = timer;
    timer.place(slot);
  }

  private void store(int rank, long deadline, long ticket) {
    long[] page = heap[rank >> PAGE_BITS];
    page[(rank & PAGE_MASK) * 2] = deadline;
    page[(rank & PAGE_MASK) * 2 + 1] = ticket;
    ranks[(int) ticket >> PAGE_BITS][(int) ticket & PAGE_MASK] = rank;
  }

  @SuppressWarnings("unchecked") // Only a T is ever stored.
  private T timerIn(int slot) {
    return (T) timers[slot >> PAGE_BITS][slot & PAGE_MASK];
  }

  private int rankOf(int slot) {
    return ranks[slot >> PAGE_BITS][slot & PAGE_MASK];
  }

  private long deadlineAt(int rank) {
    return heap[rank >> PAGE_BITS][(rank & PAGE_MASK) * 2];
  }

  private long ticketAt(int rank) {
    return heap[rank >> PAGE_BITS][(rank & PAGE_MASK) * 2 + 1];
  }
}
