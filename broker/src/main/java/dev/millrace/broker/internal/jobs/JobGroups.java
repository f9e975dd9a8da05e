package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.RankedTree;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue's groups. Only those that may deliver now are in the ready line, so choosing the next job
 * never passes over a busy one. One group at a time is lifted out of that line to be changed.
 */
final class JobGroups {
  private static final int GROUP_BYTES = Heap.objectBytes(136);

  final ByteTable<JobGroup> byKey;

  /** The keys in an order that is the same in every copy, for paging. */
  final RankedTree<byte[]> listing;

  /** The keys of groups with a running rate period, by its end. */
  final RankedTree<byte[]> periods;

  private final RankedTree<JobGroup> ready;
  private final long[] settings;
  private Object owner = new Object();
  private @Nullable JobGroup lifted;
  private long liftedPeriodEnd;
  private long keyBytes;

  /** What the lines take, but for that of the lifted group. */
  private long lineBytes;

  JobGroups(long seed, long[] settings) {
    this.settings = settings;
    byKey = new ByteTable<>(seed);
    listing = new RankedTree<>(Arrays::compareUnsigned);
    periods = new RankedTree<>(Arrays::compareUnsigned);
    ready = new RankedTree<>(Comparator.comparingLong(group -> group.readyPlace));
  }

  /** Forks the original. */
  JobGroups(JobGroups original, long[] settings) {
    this.settings = settings;
    original.owner = new Object();
    byKey = original.byKey.fork();
    listing = original.listing.fork();
    periods = original.periods.fork();
    ready = original.ready.fork();
    keyBytes = original.keyBytes;
    lineBytes = original.lineBytes;
  }

  @Nullable JobGroup firstReady() {
    return ready.first();
  }

  long heapBytes() {
    return keyBytes + lineBytes + (long) byKey.size() * GROUP_BYTES + byKey.heapBytes();
  }

  /** The group, created if need be, and safe to change until {@link #settle}. */
  JobGroup lift(byte[] key) {
    if (lifted != null && Arrays.equals(lifted.key(), key)) {
      return lifted;
    }
    settle();
    JobGroup group = byKey.get(key);
    if (group == null) {
      group = new JobGroup(key, owner, new RankedTree<>(JobStore.BY_PLACE));
      byKey.put(key, group);
      listing.add(listingOrder(key), key);
      keyBytes += Fields.heapBytes(key);
    } else {
      lineBytes -= group.line.heapBytes();
      if (group.ready) {
        JobStore.remove(ready, JobStore.lineOrder(group.readyPriority, group.readyPlace), group);
      }
      if (group.owner != owner) {
        group = group.copyFor(owner);
        byKey.put(key, group);
      }
    }
    lifted = group;
    liftedPeriodEnd = group.rateEndsAtMillis;
    return group;
  }

  /** Puts the lifted group, if any, where it now belongs. */
  void settle() {
    JobGroup group = lifted;
    if (group == null) {
      return;
    }
    lifted = null;
    byte[] key = group.key();
    if (group.rateEndsAtMillis != liftedPeriodEnd) {
      periods.remove(liftedPeriodEnd, key);
      if (group.rateEndsAtMillis != Job.UNSET) {
        periods.add(group.rateEndsAtMillis, key);
      }
    }
    lineBytes += group.isIdle() ? 0 : group.line.heapBytes();
    Object head = group.line.first();
    group.ready = mayDeliver(group);
    if (head != null && group.ready) {
      group.readyPriority = Job.priorityOf(head);
      group.readyPlace = Math.max(group.turn, group.line.firstOrder());
      ready.add(JobStore.lineOrder(group.readyPriority, group.readyPlace), group);
    } else if (group.isIdle()) {
      byKey.remove(key);
      listing.remove(listingOrder(key), key);
      keyBytes -= Fields.heapBytes(key);
    }
  }

  /** Applies changed queue settings, in time proportional to the number of groups. */
  void review() {
    List<byte[]> affected = new ArrayList<>();
    byKey.forEach(
        group -> {
          if (group.ready != mayDeliver(group)) {
            affected.add(group.key());
          }
        });
    affected.forEach(this::lift);
    settle();
  }

  private boolean mayDeliver(JobGroup group) {
    return !group.line.isEmpty()
        && group.running < group.limit(QueueSetting.GROUP_CONCURRENCY, settings)
        && group.rateUsed < group.limit(QueueSetting.GROUP_RATE_LIMIT, settings);
  }

  private static long listingOrder(byte[] key) {
    return ByteHash.of(1, key, 0, key.length);
  }
}
