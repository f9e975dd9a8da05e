package dev.millrace.client;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/**
 * Shares a worker's room among the partitions that have jobs, in the order in which they ask. Its
 * bench's lock guards it.
 */
final class Turns<T> {
  private final List<Feed<T>> feeds;
  private final Deque<Feed<T>> asking = new ArrayDeque<>();

  /** A partition that has not answered for this long no longer keeps room from the others. */
  private final long stallNanos;

  Turns(List<Feed<T>> feeds, Duration stall) {
    this.feeds = feeds;
    stallNanos = stall.toNanos();
  }

  void ask(Feed<T> feed) {
    asking.add(feed);
  }

  /**
   * Reserves room for those that ask, and wakes them.
   *
   * @param capacity how many jobs the worker may hold
   * @param free how many more than it holds
   * @param least the room that makes a take worthwhile
   */
  void grant(long capacity, long free, long least) {
    if (asking.isEmpty()) {
      return;
    }
    long nowNanos = System.nanoTime();
    long room = free;
    int rivals = asking.size();
    for (Feed<T> feed : feeds) {
      room += stalledVerdicts(feed, nowNanos);
      if (feed.reserved > 0 && nowNanos - feed.reservedNanos < stallNanos) {
        room -= feed.reserved;
        rivals++;
      }
    }
    long share = Math.min((capacity + rivals - 1) / rivals, JobQueue.MAX_BATCH);
    for (Iterator<Feed<T>> line = asking.iterator(); line.hasNext() && room >= least; ) {
      Feed<T> feed = line.next();
      // Its own verdicts still count against it, which bounds how many pile up.
      long usable = room - stalledVerdicts(feed, nowNanos);
      if (usable >= least) {
        line.remove();
        feed.reserved = (int) Math.min(usable, share);
        feed.reservedNanos = nowNanos;
        feed.granted.signal();
        room -= feed.reserved;
      }
    }
  }

  private int stalledVerdicts(Feed<?> feed, long nowNanos) {
    return nowNanos - feed.unconfirmedNanos < stallNanos ? 0 : feed.unconfirmed;
  }
}
