package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.collection.RecordLog;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import dev.millrace.broker.internal.jobs.schedule.Schedule;
import dev.millrace.broker.internal.jobs.schedule.ScheduleTimer;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The value of a key of type {@code queue}. Its job is to record changes.
 *
 * <p>Each changing method makes one small change, records its effect, and decides nothing. Replay
 * calls the same methods. The rules that combine them are in the classes that take an {@link
 * OpenQueue}, such as {@link JobAdder} and {@link Leases}. All of its parts fork by copy on write.
 */
public final class JobQueue extends Value {
  public static final ValueType<JobQueue> TYPE =
      new ValueType<>("queue", 6, JobQueue.class, JobQueue::new);

  final long[] settings;
  final JobStore store;
  final EventLog events;
  final DeadlineIndex<DedupClaim> claims;
  final DeadlineIndex<TakeReceipt> receipts;
  final DeadlineIndex<ProducerState> producers;
  final DeadlineIndex<GroupHalt> halts;
  final DeadlineIndex<Schedule> schedules;
  final ScheduleTimer scheduleTimer;
  private final long[] variables;
  private List<byte[]> partitions = List.of();

  private JobQueue(long seed) {
    settings = Arrays.stream(QueueSetting.values()).mapToLong(setting -> setting.initial).toArray();
    variables = new long[QueueVariable.values().length];
    store = new JobStore(seed, settings);
    events = new EventLog(new RecordLog());
    claims = new DeadlineIndex<>(QueueEffect.CLAIM, seed);
    receipts = new DeadlineIndex<>(QueueEffect.RECEIPT, seed);
    producers = new DeadlineIndex<>(QueueEffect.PRODUCER, seed);
    halts = new DeadlineIndex<>(QueueEffect.HALT, seed);
    schedules = new DeadlineIndex<>(QueueEffect.SCHEDULE, seed);
    scheduleTimer = new ScheduleTimer();
  }

  private JobQueue(JobQueue original) {
    settings = original.settings.clone();
    variables = original.variables.clone();
    partitions = original.partitions;
    store = new JobStore(original.store, settings);
    events = new EventLog(new RecordLog(original.events.records));
    claims = new DeadlineIndex<>(original.claims);
    receipts = new DeadlineIndex<>(original.receipts);
    producers = new DeadlineIndex<>(original.producers);
    halts = new DeadlineIndex<>(original.halts);
    schedules = new DeadlineIndex<>(original.schedules);
    scheduleTimer = new ScheduleTimer(original.scheduleTimer);
  }

  public @Nullable Job find(byte[] id) {
    return store.find(id);
  }

  public int count(JobState state) {
    return store.count(state);
  }

  /** The jobs that count against {@link QueueSetting#MAX_WAITING}. */
  public long unfinishedCount() {
    return (long) count(JobState.WAITING)
        + count(JobState.DELAYED)
        + count(JobState.ACTIVE)
        + count(JobState.WAITING_CHILDREN);
  }

  /** The job at this position among those of a state, in logarithmic time. */
  public Job at(JobState state, int rank) {
    return store.at(state, rank);
  }

  public EventLog events() {
    return events;
  }

  public int groupCount() {
    return store.groups.byKey.size();
  }

  public int haltedGroupCount() {
    return store.groups.haltedCount;
  }

  public int scheduleCount() {
    return schedules.size();
  }

  public long get(QueueSetting setting) {
    return settings[Fields.code(setting)];
  }

  public long get(QueueVariable variable) {
    return variables[Fields.code(variable)];
  }

  /** Whether it is only the name of a sharded queue, whose jobs are under other keys. */
  public boolean isSharded() {
    return !partitions.isEmpty();
  }

  public List<byte[]> partitions() {
    return partitions;
  }

  /** Makes a new queue the name of these partitions. */
  public void shard(List<byte[]> keys) {
    keys.forEach(record(QueueEffect.PARTITIONS).putLong(keys.size())::putBytes);
    partitions = List.copyOf(keys);
  }

  public boolean isPaused() {
    return get(QueueVariable.PAUSED_UNTIL) != Job.UNSET;
  }

  /** When the job that has waited longest was added. It does not read the disk. */
  public OptionalLong oldestCreatedAtMillis() {
    return createdAtMillis(WaitingLine.longestWaiting(store));
  }

  /** When the {@link #next} job was added. It does not read the disk. */
  public OptionalLong nextCreatedAtMillis() {
    return createdAtMillis(WaitingLine.nextPosition(store, get(QueueVariable.UNGROUPED_TURN)));
  }

  private static OptionalLong createdAtMillis(WaitingLine.@Nullable Position position) {
    return position == null ? OptionalLong.empty() : OptionalLong.of(position.createdAtMillis());
  }

  /** The job that is next in line, whatever the queue's own limits say. */
  public @Nullable Job next() {
    return WaitingLine.next(store, get(QueueVariable.UNGROUPED_TURN));
  }

  /**
   * How many handlers may be running: one for each active job, and for each {@link RevokedLease}.
   */
  int runningCount() {
    return count(JobState.ACTIVE) + store.revokedLeases.size();
  }

  /** Stores a setting. {@link QueueConfigurer} also makes the work under way follow it. */
  public void set(QueueSetting setting, long value) {
    if (get(setting) == value) {
      return;
    }
    record(QueueEffect.SETTING).putLong(Fields.code(setting)).putLong(value);
    settings[Fields.code(setting)] = value;
    if (setting == QueueSetting.MAX_WAITING_AGE && value == QueueSetting.NONE) {
      store.ages = null;
    }
    trimEvents();
    if (setting == QueueSetting.GROUP_CONCURRENCY || setting == QueueSetting.GROUP_RATE_LIMIT) {
      store.groups.review();
    }
  }

  void set(QueueVariable variable, long value) {
    record(QueueEffect.VARIABLE).putLong(Fields.code(variable)).putLong(value);
    variables[Fields.code(variable)] = value;
    if (variable == QueueVariable.UNGROUPED_TURN) {
      notePlace(value);
    }
  }

  /** The place behind all others. It is used up only once a job or a turn with it is stored. */
  long nextPlace() {
    return get(QueueVariable.LAST_PLACE) + 1;
  }

  void add(Job job) {
    record(QueueEffect.ADD).putBytes(job.packed);
    notePlace(job.place);
    store.insert(job);
  }

  /** Puts a new job in the place of the one with its id, whose children it takes over unread. */
  void replace(Job job) {
    Job old = require(job.key());
    record(QueueEffect.REPLACE).putBytes(job.packed);
    notePlace(job.place);
    store.delete(old);
    store.insert(job);
    if (old.childCount() > 0) {
      amend(job.key(), heir -> heir.inheritChildren(old));
    }
  }

  /** Begins a change to a job. Change the returned object, and pass it to {@link #commitUpdate}. */
  Job beginUpdate(Job job) {
    return store.beginUpdate(job);
  }

  /** Ends an update: records the job's state, and puts the job in the index of that state. */
  void commitUpdate(Job job) {
    EffectWriter out = record(QueueEffect.STATE);
    if (out.isKeeping()) {
      job.writeState(out.putBytes(job.key()));
    }
    notePlace(job.place);
    store.commitUpdate(job);
    if (job.state.isFinished()) {
      signal(job.key(), 0);
    }
  }

  /**
   * Records a group that is in an update. The caller ends the update, by itself or with that of one
   * of the group's jobs.
   */
  void recordGroup(JobGroup group) {
    group.writeState(record(QueueEffect.GROUP).putBytes(group.key()));
    notePlace(group.turn);
  }

  void promotePacked(Job view, long place, long nowMillis) {
    record(QueueEffect.PROMOTE_AT).putBytes(view.key()).putLong(place).putLong(nowMillis);
    notePlace(place);
    store.delete(view);
    store.insert(view.packedAsWaiting(place, nowMillis));
  }

  void putRevokedLease(RevokedLease revoked) {
    revoked.write(record(QueueEffect.REVOKED_LEASE));
    store.putRevokedLease(revoked);
  }

  void dropRevokedLease(byte[] tokenKey) {
    record(QueueEffect.DROP_REVOKED_LEASE).putBytes(tokenKey);
    store.dropRevokedLease(tokenKey);
  }

  /** The job has no halt yet, and no job may be in an update. */
  void putHalt(GroupHalt halt) {
    put(halts, halt);
    store.groups.countHalt(halt.group, 1);
  }

  /** No job may be in an update. */
  void dropHalt(byte[] id) {
    record(QueueEffect.DROP_HALT).putBytes(id);
    store.groups.countHalt(requireNonNull(halts.get(id)).group, -1);
    halts.remove(id);
  }

  void delete(Job job) {
    record(QueueEffect.DELETE).putBytes(job.key());
    store.delete(job);
    signal(job.key(), 0);
  }

  /** Replaces the job with its tombstone. */
  void tombstone(Job job, long nowMillis) {
    record(QueueEffect.TOMBSTONE_JOB).putBytes(job.key()).putLong(nowMillis);
    store.tombstone(job, nowMillis);
    signal(job.key(), 0);
  }

  /** The job must be the first of its state. */
  void trimOldest(Job oldest, long nowMillis) {
    record(QueueEffect.TRIM).putLong(Fields.code(oldest.state)).putLong(nowMillis);
    store.tombstone(oldest, nowMillis);
  }

  void dropEventsUpTo(long id) {
    record(QueueEffect.DROP_EVENTS).putLong(id);
    events.trim(events.lastId() - id, Long.MAX_VALUE);
  }

  void forgetOldestTombstone() {
    record(QueueEffect.FORGET);
    store.tombstones.forgetOldest();
  }

  void eraseTombstone(byte[] id, long nowMillis) {
    record(QueueEffect.ERASE_TOMBSTONE).putBytes(id).putLong(nowMillis);
    store.tombstones.erase(id, nowMillis);
  }

  void recordSerials(ProducerState.Update update) {
    update.write(record(QueueEffect.PRODUCER_UPDATE));
    producers.put(update.applyTo(producers.get(update.producer())));
  }

  /** Gives the job with this one's id its options and payload, and returns that job. */
  Job repack(Job changed) {
    record(QueueEffect.REPACK).putBytes(changed.packed);
    return amend(changed.key(), job -> job.repack(changed));
  }

  /** Returns the job as it now is. */
  Job appendAttempt(byte[] id, byte[] attempt) {
    record(QueueEffect.ATTEMPT).putBytes(id).putBytes(attempt);
    return amend(id, job -> job.appendAttempt(attempt));
  }

  void appendLogLine(byte[] id, byte[] line) {
    record(QueueEffect.LOG).putBytes(id).putBytes(line);
    amend(id, job -> job.appendLogLine(line));
  }

  /** Returns the parent as it now is. */
  Job putChild(byte[] parentId, int index, Child child) {
    EffectWriter out = record(QueueEffect.CHILD);
    if (out.isKeeping()) {
      child.write(out.putBytes(parentId).putLong(index));
    }
    return amend(parentId, job -> job.putChild(index, child));
  }

  void append(EventLog.Entry event) {
    event.write(record(QueueEffect.EVENT));
    events.append(event);
    signal(event.type(), lastCursor());
    trimEvents();
    switch (event.type()) {
      case ADDED -> variables[Fields.code(QueueVariable.TOTAL_ADDED)]++;
      case COMPLETED -> variables[Fields.code(QueueVariable.TOTAL_COMPLETED)]++;
      case FAILED -> variables[Fields.code(QueueVariable.TOTAL_FAILED)]++;
      case CANCELLED -> variables[Fields.code(QueueVariable.TOTAL_CANCELLED)]++;
      default -> {}
    }
  }

  <E extends DeadlineEntry> void put(DeadlineIndex<E> index, E entry) {
    entry.write(record(index.operation));
    index.put(entry);
  }

  void remove(DeadlineIndex<?> index, byte[] key) {
    record(QueueEffect.REMOVE_ENTRY).putLong(index.operation).putBytes(key);
    index.remove(key);
  }

  @Override
  public ValueType<JobQueue> type() {
    return TYPE;
  }

  /** An empty queue stays, with its settings and counters. */
  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public long heapBytes() {
    return QueueMemory.heapBytes(this);
  }

  @Override
  public long historyBytes() {
    return HistoryTrimmer.heapBytes(this);
  }

  @Override
  public long diskBytes() {
    return store.childValues.diskBytes + (store.cold == null ? 0 : store.cold.diskBytes());
  }

  @Override
  public long spillableBytes() {
    return store.childValues.spillableBytes + store.spillableBytes();
  }

  @Override
  public void spill(BlockStore blocks, long keptBytes) {
    store.childValues.spill(store, blocks, keptBytes);
    if (store.childValues.spillableBytes == 0) {
      JobSpiller.spill(store, blocks, keptBytes);
    }
  }

  @Override
  public long copyableBytes() {
    return QueueMemory.copyableBytes(this);
  }

  @Override
  public JobQueue fork() {
    return new JobQueue(this);
  }

  @Override
  public long dueAtMillis() {
    return MaintenanceTask.earliestMillis(this);
  }

  @Override
  public long lastCursor() {
    return get(QueueVariable.EVENT_OFFSET) + events.lastId();
  }

  @Override
  public long eventsFingerprint() {
    return get(QueueVariable.IDENTITY) + events.hashOfLast();
  }

  @Override
  public void numberEventsAfter(long cursor) {
    if (get(QueueVariable.EVENT_OFFSET) < cursor) {
      set(QueueVariable.EVENT_OFFSET, cursor);
    }
  }

  @Override
  public boolean isEvictable() {
    return false;
  }

  @Override
  public boolean isLinked() {
    return !store.parentQueues.isEmpty() || count(JobState.WAITING_CHILDREN) > 0;
  }

  @Override
  public void replay(int operation, EffectReader in) {
    // A replica runs no timer to keep this index small. It makes a new one if it comes to lead.
    store.ages = null;
    if (!QueueReplay.apply(this, operation, in)) {
      throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    QueueImage.describe(this, out);
  }

  private Job amend(byte[] id, Consumer<Job> change) {
    Job job = store.beginUpdate(require(id));
    change.accept(job);
    store.commitUpdate(job);
    return job;
  }

  Job require(byte[] id) {
    return requireNonNull(find(id), "an effect names a job that the queue lacks");
  }

  private void notePlace(long place) {
    variables[Fields.code(QueueVariable.LAST_PLACE)] =
        Math.max(get(QueueVariable.LAST_PLACE), Math.abs(place));
  }

  private void trimEvents() {
    events.trim(get(QueueSetting.KEEP_EVENTS), get(QueueSetting.KEEP_EVENT_BYTES));
  }
}
