package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The value of a key of type {@code queue}.
 *
 * <p>Its changing methods are small steps that decide nothing. Each records its outcome, and replay
 * calls the same methods. The rules that string them into transitions are in {@link OpenQueue} and
 * its neighbours. Everything in it forks by copy on write.
 */
public final class JobQueue extends Value {
  public static final ValueType<JobQueue> TYPE =
      new ValueType<>("queue", 6, JobQueue.class, JobQueue::new);

  private static final int FIXED_BYTES = Heap.objectBytes(3800);

  final long[] settings;
  final JobStore store;
  final EventLog events;
  final Agenda<Note> claims;
  final Agenda<Note> receipts;
  final Agenda<Mark> marks;
  final Agenda<Schedule> schedules;
  final ScheduleTimer scheduleTimer;
  private final long[] registers;
  private List<byte[]> partitions = List.of();

  private JobQueue(long seed) {
    settings = Arrays.stream(QueueSetting.values()).mapToLong(setting -> setting.initial).toArray();
    registers = new long[Register.values().length];
    store = new JobStore(seed, settings);
    events = new EventLog(new RecordLog());
    claims = new Agenda<>(QueueEffect.CLAIM, seed);
    receipts = new Agenda<>(QueueEffect.RECEIPT, seed);
    marks = new Agenda<>(QueueEffect.MARK, seed);
    schedules = new Agenda<>(QueueEffect.SCHEDULE, seed);
    scheduleTimer = new ScheduleTimer();
  }

  private JobQueue(JobQueue original) {
    settings = original.settings.clone();
    registers = original.registers.clone();
    partitions = original.partitions;
    store = new JobStore(original.store, settings);
    events = new EventLog(new RecordLog(original.events.records));
    claims = new Agenda<>(original.claims);
    receipts = new Agenda<>(original.receipts);
    marks = new Agenda<>(original.marks);
    schedules = new Agenda<>(original.schedules);
    scheduleTimer = new ScheduleTimer(original.scheduleTimer);
  }

  public @Nullable Job find(byte[] id) {
    return store.find(id);
  }

  public int count(JobState state) {
    return store.count(state);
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

  public int scheduleCount() {
    return schedules.size();
  }

  public long get(QueueSetting setting) {
    return settings[Fields.code(setting)];
  }

  public long get(Register register) {
    return registers[Fields.code(register)];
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
    return get(Register.PAUSED_UNTIL) != Job.UNSET;
  }

  public @Nullable Job longestWaiting() {
    return store.longestWaiting();
  }

  /** The job that is next in line, whatever the queue's own limits say. */
  public @Nullable Job next() {
    Object ungrouped = store.index(JobState.WAITING).first();
    JobGroup group = store.groups.firstReady();
    Object next =
        group == null || (ungrouped != null && goesBefore(ungrouped, group))
            ? ungrouped
            : group.line.first();
    return next == null ? null : Job.of(next);
  }

  private boolean goesBefore(Object ungrouped, JobGroup group) {
    int priority = Job.priorityOf(ungrouped);
    return priority == group.readyPriority
        ? Math.max(get(Register.UNGROUPED_TURN), Job.placeOf(ungrouped)) < group.readyPlace
        : priority < group.readyPriority;
  }

  /** An active job's lease, which lasts at least one whole period from the broker's start. */
  long leaseUntilMillis(Job job) {
    return leaseUntilMillis(job.leaseUntilMillis, job.leaseMillis);
  }

  long leaseUntilMillis(long storedMillis, long leaseMillis) {
    return Math.max(storedMillis, get(Register.RESUMED_AT) + leaseMillis);
  }

  /** How many handlers may be running: one for each active job, and for each {@link Hold}. */
  int runningCount() {
    return count(JobState.ACTIVE) + store.holds.size();
  }

  void set(QueueSetting setting, long value) {
    if (get(setting) == value) {
      return;
    }
    record(QueueEffect.SETTING).putLong(Fields.code(setting)).putLong(value);
    settings[Fields.code(setting)] = value;
    trimEvents();
    if (setting == QueueSetting.GROUP_CONCURRENCY || setting == QueueSetting.GROUP_RATE_LIMIT) {
      store.groups.review();
    }
  }

  void set(Register register, long value) {
    record(QueueEffect.REGISTER).putLong(Fields.code(register)).putLong(value);
    registers[Fields.code(register)] = value;
    if (register == Register.UNGROUPED_TURN) {
      notePlace(value);
    }
  }

  /** A place behind all others. It counts as taken once it is stored. */
  long nextPlace() {
    return get(Register.LAST_PLACE) + 1;
  }

  void add(Job job) {
    record(QueueEffect.ADD).putBytes(job.packed);
    notePlace(job.place);
    store.insert(job);
  }

  /** Begins a change to a job. Change the returned object, then {@link #file} it. */
  Job lift(Job job) {
    return store.lift(job);
  }

  void file(Job job) {
    EffectWriter out = record(QueueEffect.STATE);
    if (out.isKeeping()) {
      job.writeState(out.putBytes(job.key()));
    }
    notePlace(job.place);
    store.file(job);
    if (job.state.isFinished()) {
      signal(job.key(), 0);
    }
  }

  /** Records a change to a lifted group. Filing a job of the group, or settling, completes it. */
  void recordGroup(JobGroup group) {
    group.writeState(record(QueueEffect.GROUP).putBytes(group.key()));
    notePlace(group.turn);
  }

  void promotePacked(Job view, long place) {
    record(QueueEffect.PROMOTE).putBytes(view.key()).putLong(place);
    notePlace(place);
    store.delete(view);
    store.insert(view.packedAsWaiting(place));
  }

  void hold(Hold hold) {
    hold.write(record(QueueEffect.HOLD));
    store.hold(hold);
  }

  void release(byte[] holdKey) {
    record(QueueEffect.RELEASE).putBytes(holdKey);
    store.release(holdKey);
  }

  void delete(Job job) {
    record(QueueEffect.DELETE).putBytes(job.key());
    store.delete(job);
    signal(job.key(), 0);
  }

  void bury(Job job, long nowMillis) {
    record(QueueEffect.BURY).putBytes(job.key()).putLong(nowMillis);
    store.bury(job, nowMillis);
    signal(job.key(), 0);
  }

  Job trimOldest(JobState state, long nowMillis) {
    record(QueueEffect.TRIM).putLong(Fields.code(state)).putLong(nowMillis);
    Job oldest = store.at(state, 0);
    store.bury(oldest, nowMillis);
    return oldest;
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

  void mark(Mark.Update update) {
    update.write(record(QueueEffect.MARK_UPDATE));
    marks.put(update.applyTo(marks.get(update.producer())));
  }

  /** Gives the job with this one's id its options and payload, and returns that job. */
  Job repack(Job changed) {
    record(QueueEffect.REPACK).putBytes(changed.packed);
    return amend(changed.key(), job -> job.repack(changed));
  }

  void appendLogLine(byte[] id, byte[] line) {
    record(QueueEffect.LOG).putBytes(id).putBytes(line);
    amend(id, job -> job.appendLogLine(line));
  }

  /** Returns the parent as it now is. */
  Job putChild(byte[] parentId, int index, Child child) {
    child.write(record(QueueEffect.CHILD).putBytes(parentId).putLong(index));
    return amend(parentId, job -> job.putChild(index, child));
  }

  void append(EventLog.Entry event) {
    event.write(record(QueueEffect.EVENT));
    events.append(event);
    signal(event.type(), lastCursor());
    trimEvents();
    switch (event.type()) {
      case ADDED -> registers[Fields.code(Register.TOTAL_ADDED)]++;
      case COMPLETED -> registers[Fields.code(Register.TOTAL_COMPLETED)]++;
      case FAILED -> registers[Fields.code(Register.TOTAL_FAILED)]++;
      case CANCELLED -> registers[Fields.code(Register.TOTAL_CANCELLED)]++;
      default -> {}
    }
  }

  <E extends Dated> void put(Agenda<E> agenda, E entry) {
    entry.write(record(agenda.operation));
    agenda.put(entry);
  }

  void remove(Agenda<?> agenda, byte[] key) {
    record(QueueEffect.UNLIST).putLong(agenda.operation).putBytes(key);
    agenda.remove(key);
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
    return FIXED_BYTES
        + store.heapBytes()
        + events.records.heapBytes()
        + claims.heapBytes()
        + receipts.heapBytes()
        + marks.heapBytes()
        + schedules.heapBytes()
        + (isSharded() ? partitions.size() * Bytes.heapBytes(partitions.get(0).length) : 0);
  }

  @Override
  public long historyBytes() {
    return Retention.heapBytes(this);
  }

  @Override
  public long copyableBytes() {
    return FIXED_BYTES
        + store.copyableBytes()
        + claims.copyableBytes()
        + receipts.copyableBytes()
        + marks.copyableBytes()
        + schedules.copyableBytes();
  }

  @Override
  public JobQueue fork() {
    return new JobQueue(this);
  }

  @Override
  public long dueAtMillis() {
    return Chore.earliestMillis(this);
  }

  @Override
  public long lastCursor() {
    return get(Register.EVENT_OFFSET) + events.lastId();
  }

  @Override
  public long eventsFingerprint() {
    return get(Register.IDENTITY) + events.hashOfLast();
  }

  @Override
  public void numberEventsAfter(long cursor) {
    if (get(Register.EVENT_OFFSET) < cursor) {
      set(Register.EVENT_OFFSET, cursor);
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
    if (!QueueReplay.apply(this, operation, in)) {
      throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    QueueImage.describe(this, out);
  }

  private Job amend(byte[] id, Consumer<Job> change) {
    Job job = store.lift(require(id));
    change.accept(job);
    store.file(job);
    return job;
  }

  Job require(byte[] id) {
    return requireNonNull(find(id), "an effect names a job that the queue lacks");
  }

  private void notePlace(long place) {
    registers[Fields.code(Register.LAST_PLACE)] =
        Math.max(get(Register.LAST_PLACE), Math.abs(place));
  }

  private void trimEvents() {
    events.trim(get(QueueSetting.KEEP_EVENTS), get(QueueSetting.KEEP_EVENT_BYTES));
  }
}
