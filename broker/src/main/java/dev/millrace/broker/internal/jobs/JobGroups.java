package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.collection.RowTree;
import dev.millrace.broker.internal.effect.Fields;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue's groups. Only those that may deliver now are in the ready line, so choosing the next job
 * never passes over a busy one. One group at a time is taken out of that line for an update.
 */
final class JobGroups {
  private static final int GROUP_BYTES = Heap.objectBytes(152);

  // The columns of a cold job's row, after its group's number.
  private static final int PLACE = 1;
  private static final int PRIORITY = 2;

  final ByteTable<JobGroup> byKey;

  /** The keys in an order that is the same in every copy, for paging. */
  final RankedTree<byte[]> listing;

  int haltedCount;

  /** The keys of groups with a running rate period, by its end. */
  final RankedTree<byte[]> periods;

  /**
   * The cold waiting jobs of all groups, by group and then by place, or null if there are none. One
   * tree for all costs a small group far less than a tree of its own.
   */
  @Nullable RowTree coldLines;

  private final RankedTree<JobGroup> ready;
  private final long[] settings;
  private Object owner = new Object();
  private @Nullable JobGroup updating;
  private long periodEndBeforeUpdate;
  private long keyBytes;
  private long lastNumber;

  /** The heap that the groups' lines take, without that of a group in an update. */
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
    coldLines = original.coldLines == null ? null : original.coldLines.fork();
    lastNumber = original.lastNumber;
    keyBytes = original.keyBytes;
    lineBytes = original.lineBytes;
    haltedCount = original.haltedCount;
  }

  @Nullable JobGroup firstReady() {
    return ready.first();
  }

  long heapBytes() {
    return keyBytes
        + lineBytes
        + (long) byKey.size() * GROUP_BYTES
        + byKey.heapBytes()
        + (coldLines == null ? 0 : coldLines.heapBytes());
  }

  /** The place of the first waiting job of a group that has one. */
  long headPlace(JobGroup group) {
    return Math.min(
        group.hotHeadPlace(), group.coldCount == 0 ? Long.MAX_VALUE : coldHead(group, PLACE));
  }

  /** Notes that a waiting job has moved to disk, and leaves its group in an update. */
  void spill(Job job) {
    JobGroup group = beginUpdate(requireNonNull(job.options.group));
    if (group.coldCount++ == 0) {
      group.number = ++lastNumber;
    }
    coldLines().add(group.number, job.place, job.options.priority);
    group.removeHot(job);
  }

  /** The reverse of {@link #spill}. */
  void thaw(Job job) {
    JobGroup group = beginUpdate(requireNonNull(job.options.group));
    group.addHot(job);
    group.coldCount--;
    RowTree rows = coldLines();
    rows.remove(group.number, job.place);
    coldLines = rows.size() == 0 ? null : rows;
  }

  /** Gives a group the rows that a snapshot has put in {@link #coldLines}. */
  void adopt(byte[] key, long number, int coldCount) {
    JobGroup group = beginUpdate(key);
    group.number = number;
    group.coldCount = coldCount;
    lastNumber = Math.max(lastNumber, number);
    commitUpdate();
  }

  RowTree coldLines() {
    if (coldLines == null) {
      coldLines = new RowTree(PRIORITY + 1);
    }
    return coldLines;
  }

  /**
   * Returns the group, which is created if need be. It is safe to change until {@link
   * #commitUpdate}.
   */
  JobGroup beginUpdate(byte[] key) {
    if (updating != null && Arrays.equals(updating.key(), key)) {
      return updating;
    }
    commitUpdate();
    JobGroup group = byKey.get(key);
    if (group == null) {
      group = new JobGroup(key, owner);
      byKey.put(key, group);
      listing.add(listingOrder(key), key);
      keyBytes += Fields.heapBytes(key);
    } else {
      lineBytes -= group.lineBytes();
      if (group.ready) {
        ready.removePresent(JobIndex.lineOrder(group.readyPriority, group.readyPlace), group);
      }
      if (group.owner != owner) {
        group = group.copyFor(owner);
        byKey.put(key, group);
      }
    }
    updating = group;
    periodEndBeforeUpdate = group.rateEndsAtMillis;
    return group;
  }

  /** Ends the update, if there is one, and puts its group where it now belongs. */
  void commitUpdate() {
    JobGroup group = updating;
    if (group == null) {
      return;
    }
    updating = null;
    byte[] key = group.key();
    if (group.rateEndsAtMillis != periodEndBeforeUpdate) {
      periods.remove(periodEndBeforeUpdate, key);
      if (group.rateEndsAtMillis != Job.UNSET) {
        periods.add(group.rateEndsAtMillis, key);
      }
    }
    lineBytes += group.isIdle() ? 0 : group.lineBytes();
    group.ready = mayDeliver(group);
    if (group.ready) {
      long place = headPlace(group);
      group.readyPriority =
          place == group.hotHeadPlace()
              ? Job.priorityOf(requireNonNull(group.hotHead()))
              : (int) coldHead(group, PRIORITY);
      group.readyPlace = Math.max(group.turn, place);
      ready.add(JobIndex.lineOrder(group.readyPriority, group.readyPlace), group);
    } else if (group.isIdle()) {
      byKey.remove(key);
      listing.remove(listingOrder(key), key);
      keyBytes -= Fields.heapBytes(key);
    }
  }

  /** Notes that a {@link GroupHalt} has come or gone. */
  void countHalt(byte[] key, int change) {
    JobGroup group = beginUpdate(key);
    haltedCount += Integer.signum(group.halts + change) - Integer.signum(group.halts);
    group.halts += change;
    commitUpdate();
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
    affected.forEach(this::beginUpdate);
    commitUpdate();
  }

  private boolean mayDeliver(JobGroup group) {
    return group.waitingCount() > 0
        && group.running < group.limit(QueueSetting.GROUP_CONCURRENCY, settings)
        && group.rateUsed < group.limit(QueueSetting.GROUP_RATE_LIMIT, settings)
        && group.halts == 0;
  }

  private long coldHead(JobGroup group, int column) {
    RowTree rows = requireNonNull(coldLines);
    return rows.get(rows.countBelow(group.number, Long.MIN_VALUE), column);
  }

  private static long listingOrder(byte[] key) {
    return ByteHash.of(1, key, 0, key.length);
  }
}
