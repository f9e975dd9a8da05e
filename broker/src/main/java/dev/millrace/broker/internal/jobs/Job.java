package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One job, keyed by its id.
 *
 * <p>What it was added with is packed into one array: id, place, options, times and payload. Until
 * its first change, the queue stores only that array, and a {@code Job} is a temporary view of it.
 * From then on the queue stores the object. Its fields change only between {@link
 * JobQueue#beginUpdate} and {@link JobQueue#commitUpdate}.
 */
public final class Job extends Keyed implements Cloneable {
  /** A time, duration or token that is absent. */
  public static final long UNSET = 0;

  /** The longest duration and the latest time: the end of the year 9999. */
  public static final long MAX_MILLIS = 253_402_300_799_999L;

  static final int MAX_LOG_LINES = 1000;

  /** Up to here an id's length takes one byte, which is how a {@link ByteTable} reads a key. */
  private static final int MAX_PACKED_ID = 127;

  static final int OBJECT_BYTES = Heap.objectBytes(204);

  /** A parent thaws whole at each report of a child, so one with more than this stays hot. */
  private static final int MAX_SPILLED_FAMILY_BYTES = 128 << 10;

  private static final byte[][] NO_LINES = {};

  byte[] packed;
  int payloadOffset;
  JobOptions options;
  final long createdAtMillis;

  /** The store that may change this object in place, or null while it is a view. */
  @Nullable Object owner;

  /** Where in {@link ColdJobs} this copy of a cold job was read. It is unset for a hot job. */
  long locator;

  JobState state;

  /** Orders it among the waiting jobs of its priority. Negative for LIFO. */
  long place;

  /** When it drew its place, if it is unfinished and that was not as it was added. */
  long rejoinedAtMillis;

  long dueAtMillis;
  int failures;
  int stalls;

  /** Whether it was delivered since it was added or retried by hand. */
  boolean started;

  long startedAtMillis;
  long token;
  long leaseMillis;
  long leaseUntilMillis;

  /** The downtime that has been added to this delivery's timeout. */
  long excusedMillis;

  /** Downtime before this time has been excused already. Like downtime, it is not stored. */
  long excusedUntilMillis;

  byte @Nullable [] holder;
  long serial;
  long endedToken;
  Ending ending = Ending.STALLED;
  long finishedAtMillis;
  long finishEventId;
  byte @Nullable [] result;
  byte @Nullable [] error;
  byte @Nullable [] progress;
  byte[][] logLines = NO_LINES;

  /** Packed {@link Attempt}s, oldest first. */
  byte[][] history = NO_LINES;

  @Nullable Children children;
  int pendingChildren;
  private long attachedBytes;

  private Job(
      byte[] id,
      byte[] packed,
      int payloadOffset,
      long place,
      JobOptions options,
      long createdAtMillis,
      long packedTime) {
    super(id);
    this.packed = packed;
    this.payloadOffset = payloadOffset;
    this.place = place;
    this.options = options;
    this.createdAtMillis = createdAtMillis;
    this.dueAtMillis = Math.max(packedTime, UNSET);
    this.rejoinedAtMillis = Math.max(-packedTime, UNSET);
    this.state = dueAtMillis == UNSET ? JobState.WAITING : JobState.DELAYED;
  }

  static Job pack(
      EffectWriter scratch, byte[] id, long place, NewJob request, long createdAtMillis) {
    long dueAtMillis = request.dueAtMillis > createdAtMillis ? request.dueAtMillis : UNSET;
    return pack(scratch, id, place, request, createdAtMillis, dueAtMillis);
  }

  /**
   * @param packedTime when a delayed job is due, or the negative of when it ceased to be delayed
   */
  private static Job pack(
      EffectWriter scratch,
      byte[] id,
      long place,
      NewJob request,
      long createdAtMillis,
      long packedTime) {
    scratch.putBytes(id).putLong(place);
    request.options.write(scratch);
    scratch.putLong(createdAtMillis).putLong(packedTime);
    int offset = scratch.length();
    byte[] packed = new byte[offset + request.payload.length];
    System.arraycopy(scratch.buffer(), 0, packed, 0, offset);
    System.arraycopy(request.payload, 0, packed, offset, request.payload.length);
    scratch.dropFirst(offset);
    return new Job(id, packed, offset, place, request.options, createdAtMillis, packedTime);
  }

  /** The job for a stored element, which is either a job or a packed array. */
  static Job of(Object stored) {
    if (stored instanceof Job job) {
      return job;
    }
    byte[] packed = (byte[]) stored;
    EffectReader in = new EffectReader(packed, packed.length);
    byte[] id = in.getBytes();
    long place = in.getLong();
    JobOptions options = JobOptions.read(in);
    long createdAtMillis = in.getLong();
    long packedTime = in.getLong();
    return new Job(id, packed, in.position(), place, options, createdAtMillis, packedTime);
  }

  static long placeOf(Object stored) {
    return stored instanceof Job job ? job.place : afterId((byte[]) stored).getLong();
  }

  static int priorityOf(Object stored) {
    if (stored instanceof Job job) {
      return job.options.priority;
    }
    EffectReader in = afterId((byte[]) stored);
    in.getLong();
    return in.getInt();
  }

  private static EffectReader afterId(byte[] packed) {
    EffectReader in = new EffectReader(packed, packed.length);
    in.skipBytes();
    return in;
  }

  public JobOptions options() {
    return options;
  }

  public JobState state() {
    return state;
  }

  public int failures() {
    return failures;
  }

  public int stalls() {
    return stalls;
  }

  public long token() {
    return token;
  }

  public long dueAtMillis() {
    return dueAtMillis;
  }

  public long startedAtMillis() {
    return startedAtMillis;
  }

  public long finishedAtMillis() {
    return finishedAtMillis;
  }

  public byte @Nullable [] holder() {
    return holder;
  }

  public byte @Nullable [] result() {
    return result;
  }

  public byte @Nullable [] error() {
    return error;
  }

  public byte @Nullable [] progress() {
    return progress;
  }

  public int pendingChildren() {
    return pendingChildren;
  }

  /** The array that ends in the payload, which a reply sends without a copy. Do not change it. */
  public byte[] packed() {
    return packed;
  }

  public int payloadOffset() {
    return payloadOffset;
  }

  public long createdAtMillis() {
    return createdAtMillis;
  }

  public boolean hasName(byte[] name) {
    return Arrays.equals(options.name, name);
  }

  public List<byte[]> logLines() {
    return Arrays.asList(logLines);
  }

  /** The attempts that it remembers, oldest first. One that has completed it is the last. */
  public List<Attempt> history() {
    List<Attempt> attempts = new ArrayList<>();
    Arrays.stream(history).map(Attempt::unpack).forEach(attempts::add);
    if (state == JobState.COMPLETED) {
      attempts.add(Attempt.of(this, finishedAtMillis, Ending.DONE, null, null));
    }
    return attempts;
  }

  boolean isView() {
    return owner == null;
  }

  boolean canStayPacked() {
    return key().length <= MAX_PACKED_ID;
  }

  /**
   * Whether it may move to disk whole. Active jobs are about to change, and completed and cancelled
   * ones are trimmed instead. No block may name another, so a parent with cold values stays.
   */
  boolean canSpill() {
    return state != JobState.ACTIVE
        && state != JobState.COMPLETED
        && state != JobState.CANCELLED
        && (children == null
            || (children.diskBytes() == 0
                && attachedBytes + children.heapBytes() <= MAX_SPILLED_FAMILY_BYTES));
  }

  boolean isInGroupLine() {
    return state == JobState.WAITING && options.group != null;
  }

  Object stored() {
    return isView() ? packed : this;
  }

  byte[] payload() {
    return Arrays.copyOfRange(packed, payloadOffset, packed.length);
  }

  /** The result or the reason of a finished job. */
  byte @Nullable [] outcome() {
    return state == JobState.COMPLETED ? result : error;
  }

  /** Whether it backs off, snoozes, or waits for children that it has added. */
  boolean isBetweenAttempts() {
    return started && (state == JobState.DELAYED || state == JobState.WAITING_CHILDREN);
  }

  /** When it took its present place in line. */
  long joinedAtMillis() {
    return Math.max(createdAtMillis, rejoinedAtMillis);
  }

  /** The view of this delayed job once it has joined the line in this place. */
  Job packedAsWaiting(long newPlace, long nowMillis) {
    return pack(
        new EffectWriter(),
        key(),
        newPlace,
        new NewJob(payload(), options),
        createdAtMillis,
        -nowMillis);
  }

  long timeoutAtMillis() {
    return options.timeoutMillis == UNSET
        ? TimerQueue.NEVER
        : startedAtMillis + options.timeoutMillis + excusedMillis;
  }

  void endDelivery(Ending how) {
    endedToken = token;
    ending = how;
    token = UNSET;
    leaseMillis = UNSET;
    leaseUntilMillis = UNSET;
    excusedMillis = 0;
    excusedUntilMillis = UNSET;
  }

  void repack(Job changed) {
    packed = changed.packed;
    payloadOffset = changed.payloadOffset;
    options = changed.options;
  }

  void appendAttempt(byte[] attempt) {
    attachedBytes -= historyBytes();
    history = Attempt.append(history, attempt);
    attachedBytes += historyBytes();
  }

  private long historyBytes() {
    return history.length == 0
        ? 0
        : Bytes.heapBytes(history.length * Heap.REFERENCE_BYTES)
            + Arrays.stream(history).mapToLong(Fields::heapBytes).sum();
  }

  void appendLogLine(byte[] line) {
    int dropped = logLines.length == MAX_LOG_LINES ? 1 : 0;
    attachedBytes += Fields.heapBytes(line) - (dropped == 0 ? 0 : Fields.heapBytes(logLines[0]));
    logLines = Arrays.copyOfRange(logLines, dropped, logLines.length + 1);
    logLines[logLines.length - 1] = line;
  }

  public int childCount() {
    return children == null ? 0 : children.size();
  }

  public Child child(int index) {
    return requireNonNull(children).get(index);
  }

  /** Replaces a child, or adds the next one. */
  void putChild(int index, Child child) {
    if (children == null) {
      children = new Children();
    }
    Child previous = children.put(index, child);
    pendingChildren -= previous != null && previous.isAwaited() ? 1 : 0;
    pendingChildren += child.isAwaited() ? 1 : 0;
  }

  void inheritChildren(Job other) {
    children = other.children == null ? null : new Children(other.children);
    pendingChildren = other.pendingChildren;
  }

  long heapBytes() {
    long packedBytes = Bytes.heapBytes(packed.length);
    return isView()
        ? packedBytes
        : packedBytes
            + OBJECT_BYTES
            + options.heapBytes()
            + Fields.heapBytes(key())
            + Fields.heapBytes(holder)
            + attachedBytes
            + (long) logLines.length * Heap.REFERENCE_BYTES
            + (children == null ? 0 : children.heapBytes())
            + Fields.heapBytes(result)
            + Fields.heapBytes(error)
            + Fields.heapBytes(progress);
  }

  Job copy() {
    try {
      Job copy = (Job) super.clone();
      copy.inheritChildren(this);
      return copy;
    } catch (CloneNotSupportedException e) {
      throw new AssertionError(e);
    }
  }

  void writeState(EffectWriter out) {
    out.putLong(Fields.code(state)).putLong(place);
    // An active job has no due time, so the two share a field.
    out.putLong(state == JobState.ACTIVE ? excusedMillis : dueAtMillis);
    out.putLong(failures).putLong(stalls).putBoolean(started).putLong(startedAtMillis);
    out.putLong(token).putLong(leaseMillis).putLong(leaseUntilMillis).putLong(serial);
    out.putLong(endedToken).putLong(Fields.code(ending));
    // A finished job has no place in line, so these two times share a field too.
    out.putLong(state.isFinished() ? finishedAtMillis : rejoinedAtMillis).putLong(finishEventId);
    Fields.putOptional(out, holder);
    Fields.putOptional(out, result);
    Fields.putOptional(out, error);
    Fields.putOptional(out, progress);
  }

  void readState(EffectReader in) {
    state = Fields.getEnum(in, JobState.values());
    place = in.getLong();
    long dueOrExcusedMillis = in.getLong();
    dueAtMillis = state == JobState.ACTIVE ? UNSET : dueOrExcusedMillis;
    excusedMillis = state == JobState.ACTIVE ? dueOrExcusedMillis : 0;
    failures = in.getInt();
    stalls = in.getInt();
    started = in.getBoolean();
    startedAtMillis = in.getLong();
    token = in.getLong();
    leaseMillis = in.getLong();
    leaseUntilMillis = in.getLong();
    serial = in.getLong();
    endedToken = in.getLong();
    ending = Fields.getEnum(in, Ending.values());
    long finishedOrRejoinedMillis = in.getLong();
    finishedAtMillis = state.isFinished() ? finishedOrRejoinedMillis : UNSET;
    rejoinedAtMillis = state.isFinished() ? UNSET : finishedOrRejoinedMillis;
    finishEventId = in.getLong();
    holder = Fields.getOptional(in);
    result = Fields.getOptional(in);
    error = Fields.getOptional(in);
    progress = Fields.getOptional(in);
  }
}
