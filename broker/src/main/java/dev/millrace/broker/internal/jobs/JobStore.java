package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.Fields;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A queue's jobs by id, each also in the one ordered index of its state. It journals nothing and
 * decides nothing. A fork shares the jobs, and each side copies a job before it first changes it.
 */
final class JobStore {
  static final Comparator<Object> BY_PLACE =
      (first, second) ->
          first == second ? 0 : Long.compare(Job.placeOf(first), Job.placeOf(second));

  private static final int PLACE_BITS = 42;
  private static final long MAX_PLACE = (1L << (PLACE_BITS - 1)) - 1;

  /**
   * A job's share of a tree whose nodes are about three fifths full. Counting the nodes themselves
   * would let a renewed lease seem to grow the data.
   */
  private static final int INDEX_SLOT_BYTES = Heap.objectBytes(22);

  private static final int PRIORITIES_COMPARED = 64;

  final Tombstones tombstones;

  /** The other queues that hold parents of these jobs. */
  final ByteTable<ParentQueue> parentQueues;

  final JobGroups groups;
  final DeadlineIndex<RevokedLease> revokedLeases;

  /** Packed jobs and {@link Job}s. */
  private final ByteTable<Object> byId;

  /**
   * The jobs that were added with a delay and never touched. Kept apart, a million of them do not
   * push the table that passing jobs use out of the processor's cache.
   */
  private final ByteTable<Object> delayedById;

  /** One for each state. That of the waiting jobs leaves out the grouped ones. */
  private final List<RankedTree<Object>> indexes = new ArrayList<>();

  private final RankedTree<Object> grouped;
  private Object owner = new Object();
  private long jobBytes;
  private long disposableBytes;
  private long parentQueueBytes;

  /** A queue's name, and how many jobs here have their parent there. */
  static final class ParentQueue extends Keyed {
    /** With its share of the table. */
    private static final int OBJECT_BYTES = Heap.objectBytes(40);

    final int children;

    ParentQueue(byte[] name, int children) {
      super(name);
      this.children = children;
    }

    long heapBytes() {
      return OBJECT_BYTES + Fields.heapBytes(key());
    }
  }

  JobStore(long seed, long[] settings) {
    byId = new ByteTable<>(seed);
    delayedById = new ByteTable<>(seed + 3);
    tombstones = new Tombstones(seed);
    parentQueues = new ByteTable<>(seed + 1);
    groups = new JobGroups(seed + 2, settings);
    revokedLeases = new DeadlineIndex<>(QueueEffect.REVOKED_LEASE, seed);
    grouped = new RankedTree<>(BY_PLACE);
    for (int i = 0; i < JobState.values().length; i++) {
      indexes.add(new RankedTree<>(BY_PLACE));
    }
  }

  /** Forks the original. */
  JobStore(JobStore original, long[] settings) {
    original.owner = new Object();
    byId = original.byId.fork();
    delayedById = original.delayedById.fork();
    tombstones = new Tombstones(original.tombstones);
    parentQueues = original.parentQueues.fork();
    groups = new JobGroups(original.groups, settings);
    revokedLeases = new DeadlineIndex<>(original.revokedLeases);
    grouped = original.grouped.fork();
    original.indexes.forEach(index -> indexes.add(index.fork()));
    jobBytes = original.jobBytes;
    disposableBytes = original.disposableBytes;
    parentQueueBytes = original.parentQueueBytes;
  }

  /**
   * A number that sorts by priority and then by place. Places too great for its bits give equal
   * numbers, and {@link #BY_PLACE} then orders them.
   */
  static long lineOrder(int priority, long place) {
    return ((long) priority << PLACE_BITS) + Math.max(-MAX_PLACE, Math.min(place, MAX_PLACE));
  }

  RankedTree<Object> index(JobState state) {
    return indexes.get(Fields.code(state));
  }

  int count(JobState state) {
    return index(state).size() + (state == JobState.WAITING ? grouped.size() : 0);
  }

  /** The job at this position in the listing of a state. */
  Job at(JobState state, int rank) {
    RankedTree<Object> index = index(state);
    if (rank == 0 && !index.isEmpty()) {
      return Job.of(requireNonNull(index.first()));
    }
    return Job.of(rank < index.size() ? index.get(rank) : grouped.get(rank - index.size()));
  }

  /** The first job without a group, or that of the first ready group, whichever has its turn. */
  @Nullable Job next(long ungroupedTurn) {
    Object ungrouped = index(JobState.WAITING).first();
    JobGroup group = groups.firstReady();
    Object next =
        group == null || (ungrouped != null && goesBefore(ungrouped, ungroupedTurn, group))
            ? ungrouped
            : group.line.first();
    return next == null ? null : Job.of(next);
  }

  private static boolean goesBefore(Object ungrouped, long ungroupedTurn, JobGroup group) {
    int priority = Job.priorityOf(ungrouped);
    return priority == group.readyPriority
        ? Math.max(ungroupedTurn, Job.placeOf(ungrouped)) < group.readyPlace
        : priority < group.readyPriority;
  }

  /**
   * The job that has waited longest. Places count up from zero, or down for LIFO jobs, so each
   * priority's oldest job is one of the two nearest to place zero.
   */
  @Nullable Job longestWaiting() {
    RankedTree<Object> line = index(JobState.WAITING);
    Object oldest = grouped.first();
    int start = 0;
    for (int seen = 0; seen < PRIORITIES_COMPARED && start < line.size(); seen++) {
      int priority = Job.of(line.get(start)).options.priority;
      int zero = line.countBelow(lineOrder(priority, 0));
      for (int rank = Math.max(0, zero - 1); rank <= zero && rank < line.size(); rank++) {
        Object stored = line.get(rank);
        if (oldest == null || Math.abs(Job.placeOf(stored)) < Math.abs(Job.placeOf(oldest))) {
          oldest = stored;
        }
      }
      start = line.countBelow(lineOrder(priority, MAX_PLACE) + 1);
    }
    return oldest == null ? null : Job.of(oldest);
  }

  @Nullable Job find(byte[] id) {
    Object stored = byId.get(id);
    if (stored == null && !delayedById.isEmpty()) {
      stored = delayedById.get(id);
    }
    return stored == null ? null : Job.of(stored);
  }

  /** Visits the jobs state by state, each state in its order. */
  void forEach(Consumer<Object> visitor) {
    RankedTree.Probe<Object> probe =
        (order, stored) -> {
          visitor.accept(stored);
          return true;
        };
    indexes.forEach(index -> index.visit(0, index.size(), probe));
    grouped.visit(0, grouped.size(), probe);
  }

  long heapBytes() {
    return jobBytes
        + byId.heapBytes()
        + delayedById.heapBytes()
        + ((long) byId.size() + delayedById.size()) * INDEX_SLOT_BYTES
        + parentQueueBytes
        + groups.heapBytes()
        + revokedLeases.heapBytes()
        + tombstones.heapBytes();
  }

  /**
   * Counts the hash tables, and those indexes that change in the middle and not only at their ends.
   */
  long copyableBytes() {
    return byId.heapBytes()
        + delayedById.heapBytes()
        + index(JobState.DELAYED).heapBytes()
        + grouped.heapBytes()
        + groups.heapBytes()
        + tombstones.heapBytes()
        // A job is copied before it changes, and these are likely to.
        + (long) (count(JobState.ACTIVE) + count(JobState.WAITING_CHILDREN)) * Job.OBJECT_BYTES;
  }

  /** What the completed and cancelled jobs take. */
  long disposableBytes() {
    return disposableBytes;
  }

  void insert(Job job) {
    if (!job.canStayPacked()) {
      job.owner = owner;
    }
    (isPackedDelayed(job) ? delayedById : byId).put(job.key(), job.stored());
    countParent(job, 1);
    commitUpdate(job);
  }

  /**
   * Takes a job out of its index, and returns the object to change and to pass to {@link
   * #commitUpdate}.
   */
  Job beginUpdate(Job job) {
    unlink(job);
    if (job.owner == owner) {
      return job;
    }
    if (isPackedDelayed(job)) {
      delayedById.remove(job.key());
    }
    Job own = job.isView() ? job : job.copy();
    own.owner = owner;
    byId.put(own.key(), own);
    return own;
  }

  void commitUpdate(Job job) {
    Object stored = job.stored();
    indexOf(job).add(orderOf(job), stored);
    count(job, 1);
    byte[] groupKey = job.options.group;
    if (groupKey != null) {
      if (job.state == JobState.WAITING) {
        groups.beginUpdate(groupKey).line.add(job.place, stored);
      } else if (holdsGroupSlot(job)) {
        groups.beginUpdate(groupKey).running++;
      }
      groups.commitUpdate();
    }
  }

  void delete(Job job) {
    unlink(job);
    groups.commitUpdate();
    countParent(job, -1);
    (isPackedDelayed(job) ? delayedById : byId).remove(job.key());
  }

  /** Replaces a job with its tombstone. */
  void tombstone(Job job, long nowMillis) {
    delete(job);
    tombstones.add(job, nowMillis);
  }

  /** No job may be in an update. */
  void putRevokedLease(RevokedLease revoked) {
    RevokedLease previous = revokedLeases.get(revoked.key());
    revokedLeases.put(revoked);
    countSlot(revoked, 1);
    if (previous != null) {
      countSlot(previous, -1);
    }
  }

  /** No job may be in an update. */
  void dropRevokedLease(byte[] tokenKey) {
    countSlot(requireNonNull(revokedLeases.get(tokenKey)), -1);
    revokedLeases.remove(tokenKey);
  }

  /** A job between attempts shares one slot with the revoked lease of its last attempt. */
  private void countSlot(RevokedLease revoked, int change) {
    Job job = find(revoked.jobId);
    if (revoked.group != null && !(job != null && job.isBetweenAttempts() && revoked.isOf(job))) {
      groups.beginUpdate(revoked.group).running += change;
      groups.commitUpdate();
    }
  }

  /** A job keeps its group's slot between attempts too, so that no later job overtakes it. */
  private boolean holdsGroupSlot(Job job) {
    if (!job.isBetweenAttempts()) {
      return job.state == JobState.ACTIVE;
    }
    RevokedLease revoked = revokedLeases.get(RevokedLease.keyOf(job.endedToken));
    return revoked == null || !revoked.isOf(job);
  }

  private void unlink(Job job) {
    Object stored = job.stored();
    indexOf(job).removePresent(orderOf(job), stored);
    count(job, -1);
    byte[] groupKey = job.options.group;
    if (groupKey != null && job.state == JobState.WAITING) {
      groups.beginUpdate(groupKey).line.removePresent(job.place, stored);
    } else if (groupKey != null && holdsGroupSlot(job)) {
      groups.beginUpdate(groupKey).running--;
    }
  }

  private void count(Job job, int sign) {
    long bytes = sign * job.heapBytes();
    jobBytes += bytes;
    if (job.state == JobState.COMPLETED || job.state == JobState.CANCELLED) {
      disposableBytes += bytes + (long) sign * INDEX_SLOT_BYTES;
    }
  }

  private static boolean isPackedDelayed(Job job) {
    return job.isView() && job.state == JobState.DELAYED;
  }

  private RankedTree<Object> indexOf(Job job) {
    return job.state == JobState.WAITING && job.options.group != null ? grouped : index(job.state);
  }

  private static long orderOf(Job job) {
    return switch (job.state) {
      case WAITING ->
          job.options.group == null ? lineOrder(job.options.priority, job.place) : job.place;
      case DELAYED -> job.dueAtMillis;
      case ACTIVE -> Math.min(job.leaseUntilMillis, job.timeoutAtMillis());
      case WAITING_CHILDREN -> job.place;
      case COMPLETED, FAILED, CANCELLED -> job.finishEventId;
    };
  }

  private void countParent(Job job, int change) {
    byte[] name = job.options.flow == null ? null : job.options.flow.parentQueue();
    if (name != null) {
      ParentQueue known = parentQueues.remove(name);
      int children = (known == null ? 0 : known.children) + change;
      parentQueueBytes -= known == null ? 0 : known.heapBytes();
      if (children > 0) {
        ParentQueue counted = new ParentQueue(name, children);
        parentQueues.put(name, counted);
        parentQueueBytes += counted.heapBytes();
      }
    }
  }
}
