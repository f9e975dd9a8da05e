package dev.millrace.broker.time;

import java.util.Arrays;

/**
 * Timers in order of deadline, and of arrival among equal deadlines. Not thread-safe.
 *
 * <p>It is a four-way heap in pages, so growing never copies it. Deadlines sit apart from the
 * timers so that sifting compares within a cache line.
 */
public final class TimerQueue<T extends Timer> {
  /** The deadline of an empty queue. */
  public static final long NEVER = Long.MAX_VALUE;

  private static final int PAGE_BITS = 10;
  private static final int PAGE_SIZE = 1 << PAGE_BITS;

  /** For each place, its deadline and then its arrival number. */
  private long[][] orders = {};

  private Timer[][] timers = {};
  private int size;
  private long arrivals;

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

  /** The timer at a place below {@link #size}. Places follow no useful order. */
  @SuppressWarnings("unchecked") // Only a T is ever stored.
  public T get(int place) {
    return (T) timers[place >> PAGE_BITS][place & (PAGE_SIZE - 1)];
  }

  /** Adds the timer or moves it. {@link #NEVER} cancels it. */
  public void schedule(T timer, long deadline) {
    if (deadline == NEVER) {
      cancel(timer);
    } else if (timer.place() == Timer.UNSCHEDULED) {
      ensurePage(size >> PAGE_BITS);
      sift(size++, timer, deadline, arrivals++);
    } else if (deadlineAt(timer.place()) != deadline) {
      sift(timer.place(), timer, deadline, arrivals++);
    }
  }

  @SuppressWarnings("NullAway") // Vacated places and pages are never read.
  public void cancel(T timer) {
    int place = timer.place();
    if (place == Timer.UNSCHEDULED) {
      return;
    }
    timer.place(Timer.UNSCHEDULED);
    int last = --size;
    if (place != last) {
      sift(place, get(last), deadlineAt(last), arrivalAt(last));
    }
    timers[last >> PAGE_BITS][last & (PAGE_SIZE - 1)] = null;
    int surplusPage = (last >> PAGE_BITS) + 2;
    if (surplusPage < timers.length) {
      timers[surplusPage] = null;
      orders[surplusPage] = null;
    }
  }

  /** Gives the turn of {@code timer}, if it has one, to {@code successor}. */
  public void replace(T timer, T successor) {
    int place = timer.place();
    if (place != Timer.UNSCHEDULED) {
      timer.place(Timer.UNSCHEDULED);
      store(place, successor, deadlineAt(place), arrivalAt(place));
    }
  }

  private void ensurePage(int page) {
    if (page == timers.length) {
      timers = Arrays.copyOf(timers, page * 2 + 1);
      orders = Arrays.copyOf(orders, page * 2 + 1);
    }
    if (timers[page] == null) {
      timers[page] = new Timer[PAGE_SIZE];
      orders[page] = new long[PAGE_SIZE * 2];
    }
  }

  private void sift(int start, T timer, long deadline, long arrival) {
    int place = start;
    while (place > 0 && !precedes((place - 1) >> 2, deadline, arrival)) {
      int parent = (place - 1) >> 2;
      move(parent, place);
      place = parent;
    }
    if (place == start) {
      for (int child = earliestChild(place);
          child < size && precedes(child, deadline, arrival);
          child = earliestChild(place)) {
        move(child, place);
        place = child;
      }
    }
    store(place, timer, deadline, arrival);
  }

  private int earliestChild(int place) {
    int first = (int) Math.min(place * 4L + 1, size);
    int earliest = first;
    for (int child = first + 1; child < Math.min(first + 4, size); child++) {
      if (precedes(child, deadlineAt(earliest), arrivalAt(earliest))) {
        earliest = child;
      }
    }
    return earliest;
  }

  private boolean precedes(int place, long deadline, long arrival) {
    long own = deadlineAt(place);
    return own < deadline || (own == deadline && arrivalAt(place) < arrival);
  }

  private void move(int from, int to) {
    store(to, get(from), deadlineAt(from), arrivalAt(from));
  }

  private void store(int place, Timer timer, long deadline, long arrival) {
    int index = place & (PAGE_SIZE - 1);
    timers[place >> PAGE_BITS][index] = timer;
    orders[place >> PAGE_BITS][index * 2] = deadline;
    orders[place >> PAGE_BITS][index * 2 + 1] = arrival;
    timer.place(place);
  }

  private long deadlineAt(int place) {
    return orders[place >> PAGE_BITS][(place & (PAGE_SIZE - 1)) * 2];
  }

  private long arrivalAt(int place) {
    return orders[place >> PAGE_BITS][(place & (PAGE_SIZE - 1)) * 2 + 1];
  }
}
