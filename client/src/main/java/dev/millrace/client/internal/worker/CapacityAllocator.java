package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Batches;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;

/**
 * Shares a worker's room among the partitions that have jobs, in the order in which they ask. Its
 * pool's lock guards it.
 */
final class CapacityAllocator {
  private final List<PartitionState> partitions;
  private final Deque<PartitionState> asking = new ArrayDeque<>();

  /** A partition that has not answered for this long no longer keeps room from the others. */
  private final long stallNanos;

  CapacityAllocator(List<PartitionState> partitions, Duration stall) {
    this.partitions = partitions;
    stallNanos = stall.toNanos();
  }

  void ask(PartitionState partition) {
    asking.add(partition);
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
    int contenders = asking.size();
    for (PartitionState partition : partitions) {
      room += stalledVerdicts(partition, nowNanos);
      if (partition.reserved > 0 && nowNanos - partition.reservedNanos < stallNanos) {
        room -= partition.reserved;
        contenders++;
      }
    }
    long share = Math.min((capacity + contenders - 1) / contenders, Batches.MAX_JOBS);
    for (Iterator<PartitionState> waiting = asking.iterator();
        waiting.hasNext() && room >= least; ) {
      PartitionState partition = waiting.next();
      // A stalled partition's unconfirmed verdicts still use its own room, so they cannot pile up.
      long usable = room - stalledVerdicts(partition, nowNanos);
      if (usable >= least) {
        waiting.remove();
        partition.reserved = (int) Math.min(usable, share);
        partition.reservedNanos = nowNanos;
        partition.granted.signal();
        room -= partition.reserved;
      }
    }
  }

  private int stalledVerdicts(PartitionState partition, long nowNanos) {
    return nowNanos - partition.unconfirmedNanos < stallNanos ? 0 : partition.unconfirmed;
  }
}
