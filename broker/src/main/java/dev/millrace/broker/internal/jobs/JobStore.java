package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.Fields;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A queue's jobs by id, each also in the one ordered index of its state. It journals nothing and
 * decides nothing. A fork shares the jobs, and each side copies a job before it first changes it.
 *
 * <p>A job may be cold, which means that it is in {@link ColdJobs}. Finding it then reads the disk
 * and gives a copy, and it comes back into the heap only when it is changed or deleted.
 */
final class JobStore {
  /**
   * A job's share of a tree whose nodes are about three fifths full. Counting the nodes themselves
   * would let a renewed lease seem to grow the data.
   */
  private static final int INDEX_SLOT_BYTES = Heap.objectBytes(22);

  private static final JobState[] STATES = JobState.values();

  final Tombstones tombstones;

  /** The other queues that hold parents of these jobs. */
  final ByteTable<ParentQueue> parentQueues;

  final JobGroups groups;
  final ChildValues childValues;
  final DeadlineIndex<RevokedLease> revokedLeases;

  /** Packed jobs and {@link Job}s. */
  private final ByteTable<Object> byId;

  /**
   * The jobs that were added with a delay and never touched. Kept apart, a million of them do not
   * push the table that passing jobs use out of the processor's cache.
   */
  private final ByteTable<Object> delayedById;

  /**
   * That of the waiting jobs with a group, and then one for each state. Local snapshots store these
   * positions.
   */
  final JobIndex[] indexes = new JobIndex[1 + STATES.length];

  final long seed;

  /** Null while no job is cold. */
  @Nullable ColdJobs cold;

  /** Null unless the queue limits the age of waiting jobs, and its timer has since run. */
  @Nullable WaitingAges ages;

  /** Failed jobs are not trimmed before this time, because the oldest could not be read. */
  long trimFailedFromMillis;

  private Object owner = new Object();
  private long jobBytes;
  private long disposableBytes;
  private long spillableBytes;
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
    this.seed = seed;
    byId = new ByteTable<>(seed);
    delayedById = new ByteTable<>(seed + 3);
    tombstones = new Tombstones(seed);
    parentQueues = new ByteTable<>(seed + 1);
    groups = new JobGroups(seed + 2, settings);
    childValues = new ChildValues();
    revokedLeases = new DeadlineIndex<>(QueueEffect.REVOKED_LEASE, seed);
    Arrays.setAll(indexes, at -> new JobIndex(at == 0 ? JobState.WAITING : STATES[at - 1]));
  }

  /** Forks the original. */
  JobStore(JobStore original, long[] settings) {
    original.owner = new Object();
    byId = original.byId.fork();
    delayedById = original.delayedById.fork();
    tombstones = new Tombstones(original.tombstones);
    parentQueues = original.parentQueues.fork();
    groups = new JobGroups(original.groups, settings);
    childValues = new ChildValues(original.childValues);
    revokedLeases = new DeadlineIndex<>(original.revokedLeases);
    Arrays.setAll(indexes, at -> new JobIndex(original.indexes[at]));
    seed = original.seed;
    trimFailedFromMillis = original.trimFailedFromMillis;
    ages = original.ages == null ? null : new WaitingAges(original.ages);
    cold = original.cold == null ? null : new ColdJobs(original.cold);
    spillableBytes = original.spillableBytes;
    jobBytes = original.jobBytes;
    disposableBytes = original.disposableBytes;
    parentQueueBytes = original.parentQueueBytes;
  }

  /** That of the waiting jobs leaves out the {@link #grouped} ones. */
  JobIndex index(JobState state) {
    return indexes[1 + Fields.code(state)];
  }

  /** The waiting jobs that have a group, by place. */
  JobIndex grouped() {
    return indexes[0];
  }

  JobIndex indexOf(Job job) {
    return job.isInGroupLine() ? grouped() : index(job.state);
  }

  int count(JobState state) {
    return index(state).size() + (state == JobState.WAITING ? grouped().size() : 0);
  }

  /** The job at this position in the listing of a state. */
  Job at(JobState state, int rank) {
    JobIndex index = index(state);
    return rank < index.size() ? index.job(rank, cold) : grouped().job(rank - index.size(), cold);
  }

  @Nullable Job find(byte[] id) {
    Object stored = byId.get(id);
    if (stored == null && !delayedById.isEmpty()) {
      stored = delayedById.get(id);
    }
    if (stored != null) {
      return Job.of(stored);
    }
    return cold == null ? null : cold.find(id);
  }

  /** Visits the jobs state by state, each state in its order. It changes nothing. */
  void forEach(JobVisitor visitor) {
    forEach(cold == null ? null : cold.new Reader(), visitor);
  }

  /** Describes every job with its content. */
  void describeContent(EffectSink out) {
    ColdJobs.Reader reader = cold == null ? null : cold.new Reader();
    for (JobState state : STATES) {
      IndexImage.describe(index(state), state.label(), reader, out);
    }
    IndexImage.describe(grouped(), "grouped waiting", reader, out);
  }

  void forEachHot(JobVisitor visitor) {
    forEach(null, visitor);
  }

  private void forEach(ColdJobs.@Nullable Reader reader, JobVisitor visitor) {
    for (JobState state : STATES) {
      index(state).forEach(reader, visitor);
    }
    grouped().forEach(reader, visitor);
  }

  long heapBytes() {
    return jobBytes
        + coldHeapBytes()
        + byId.heapBytes()
        + delayedById.heapBytes()
        + ((long) byId.size() + delayedById.size()) * INDEX_SLOT_BYTES
        + (ages == null ? 0 : ages.heapBytes())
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
        + index(JobState.DELAYED).hot.heapBytes()
        + grouped().hot.heapBytes()
        + coldHeapBytes()
        + groups.heapBytes()
        + tombstones.heapBytes()
        // A job is copied before it changes, and these are likely to.
        + (long) (count(JobState.ACTIVE) + index(JobState.WAITING_CHILDREN).hot.size())
            * Job.OBJECT_BYTES;
  }

  private long coldHeapBytes() {
    if (cold == null) {
      return 0;
    }
    long bytes = cold.heapBytes();
    for (JobIndex index : indexes) {
      bytes += index.coldHeapBytes();
    }
    return bytes;
  }

  long spillableBytes() {
    return spillableBytes;
  }

  /** What the completed and cancelled jobs take. */
  long disposableBytes() {
    return disposableBytes;
  }

  void insert(Job job) {
    if (!job.canStayPacked()) {
      job.owner = owner;
    }
    tableOf(job).put(job.key(), job.stored());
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
    addToIndex(job);
    if (ages != null && job.state == JobState.WAITING) {
      ages.add(job);
    }
    byte[] groupKey = job.options.group;
    if (groupKey != null) {
      if (job.state == JobState.WAITING) {
        groups.beginUpdate(groupKey).addHot(job);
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
    tableOf(job).remove(job.key());
  }

  /** Takes in a job that thaws. Its group and its parent's queue count it already. */
  void addHot(Job job) {
    job.owner = job.isView() ? null : owner;
    tableOf(job).put(job.key(), job.stored());
    addToIndex(job);
  }

  /** Lets go of a job that spills. Its group and its parent's queue go on counting it. */
  void removeHot(Job job) {
    tableOf(job).remove(job.key());
    removeFromIndex(job);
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
    Job job = revoked.group == null ? null : find(revoked.jobId);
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
    if (job.locator != Job.UNSET) {
      JobSpiller.thaw(this, job);
    }
    removeFromIndex(job);
    byte[] groupKey = job.options.group;
    if (groupKey != null && job.state == JobState.WAITING) {
      groups.beginUpdate(groupKey).removeHot(job);
    } else if (groupKey != null && holdsGroupSlot(job)) {
      groups.beginUpdate(groupKey).running--;
    }
  }

  private void addToIndex(Job job) {
    JobIndex index = indexOf(job);
    index.add(job);
    count(job, index, 1);
  }

  private void removeFromIndex(Job job) {
    JobIndex index = indexOf(job);
    index.remove(job);
    count(job, index, -1);
  }

  private void count(Job job, JobIndex index, int sign) {
    long bytes = sign * job.heapBytes();
    jobBytes += bytes;
    if (job.children != null) {
      childValues.count(job, job.children, sign);
    }
    if (job.state == JobState.COMPLETED || job.state == JobState.CANCELLED) {
      disposableBytes += bytes + (long) sign * INDEX_SLOT_BYTES;
    } else if (job.canSpill()) {
      spillableBytes += bytes;
      index.spillableBytes += bytes;
    }
  }

  private static boolean isPackedDelayed(Job job) {
    return job.isView() && job.state == JobState.DELAYED;
  }

  private ByteTable<Object> tableOf(Job job) {
    return isPackedDelayed(job) ? delayedById : byId;
  }

  private void countParent(Job job, int change) {
    byte[] name = job.options.flow == null ? null : job.options.flow.parentQueue();
    if (name != null) {
      ParentQueue known = parentQueues.get(name);
      setParentQueue(name, (known == null ? 0 : known.children) + change);
    }
  }

  void setParentQueue(byte[] name, int children) {
    ParentQueue known = parentQueues.remove(name);
    parentQueueBytes -= known == null ? 0 : known.heapBytes();
    if (children > 0) {
      ParentQueue counted = new ParentQueue(name, children);
      parentQueues.put(name, counted);
      parentQueueBytes += counted.heapBytes();
    }
  }
}
