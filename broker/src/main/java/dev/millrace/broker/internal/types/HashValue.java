package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A hash, whose fields may have deadlines. It knows no clock: a field stays until it is removed.
 *
 * <p>A small one has Redis's order: fields with deadlines first, the soonest in front, and then the
 * rest in the order of their adding.
 */
public final class HashValue extends Value {
  public static final ValueType<HashValue> TYPE =
      new ValueType<>(
          "hash", 4, HashValue.class, seed -> new HashValue(seed, RunEntries.ofHash(), null));

  /** The deadline of a field that has none. */
  public static final long NO_DEADLINE = TimerQueue.NEVER;

  private static final int PUT = 0;
  private static final int REMOVE = 1;
  private static final int EXPIRE_AT = 2;
  private static final int PERSIST = 3;
  private static final int OBJECT_BYTES = Heap.objectBytes(32);

  private final long seed;
  private Entries entries;
  private @Nullable FieldDeadlines deadlines;

  private HashValue(long seed, Entries entries, @Nullable FieldDeadlines deadlines) {
    this.seed = seed;
    this.entries = entries;
    this.deadlines = deadlines;
  }

  public int size() {
    return entries.size();
  }

  public boolean contains(byte[] field) {
    return entries.contains(field);
  }

  public byte @Nullable [] get(byte[] field) {
    return entries.get(field);
  }

  /** Writes a field's value, or a null. */
  public void writeValueTo(ReplySink reply, byte[] field) {
    entries.writeValueTo(reply, field);
  }

  /** Writes the fields, the values, or each field and then its value, with no header. */
  public void writeTo(BulkSink reply, boolean fields, boolean values) {
    entries.writeTo(reply, fields, values);
  }

  public void forEach(BiConsumer<byte[], byte[]> visitor) {
    entries.forEach(visitor);
  }

  /** One step of a scan; see {@link ByteTable#scan}. */
  public long scan(long cursor, long count, BiConsumer<byte[], byte[]> visitor) {
    return entries.scan(cursor, count, seed, visitor);
  }

  /** Whether Redis would keep it in a listpack, which any step of a scan gives whole. */
  public boolean isListpack() {
    return entries instanceof RunEntries run && run.fitsListpack();
  }

  public byte[] randomField(RandomGenerator random) {
    return entries.randomName(random);
  }

  /** Sets a field, leaves its deadline as it is, and says whether the field is new. */
  public boolean put(byte[] field, byte[] value) {
    record(PUT).putBytes(field).putBytes(value);
    entries = entries.ableToHold(field, seed);
    return entries.put(field, value);
  }

  /** A loader that takes each field and then its value. */
  public BulkLoader bulkLoader() {
    return new BulkLoader(2 * RunEntries.MAX_FIELDS, Integer.MAX_VALUE, Long.MAX_VALUE, this::fill);
  }

  private void fill(StringRun pairs) {
    if (isEmpty() && pairs.hashesDiffer(2, seed)) {
      entries = RunEntries.ofHash(pairs);
      return;
    }
    for (int i = 0; i < pairs.size(); i += 2) {
      put(pairs.get(i), pairs.get(i + 1));
    }
  }

  /** Sets each field to the value after it, with no deadline, and counts the new ones. */
  public int putAll(List<byte[]> pairs) {
    if (entries instanceof RunEntries run && run.size() == 0) {
      run.reserve(pairs);
    }
    int added = 0;
    for (int i = 0; i < pairs.size(); i += 2) {
      if (put(pairs.get(i), pairs.get(i + 1))) {
        added++;
      } else {
        persist(pairs.get(i));
      }
    }
    return added;
  }

  public boolean remove(byte[] field) {
    if (!entries.remove(field)) {
      return false;
    }
    record(REMOVE).putBytes(field);
    if (deadlines != null) {
      deadlines.clear(field);
    }
    return true;
  }

  public long deadlineMillis(byte[] field) {
    return deadlines == null ? NO_DEADLINE : deadlines.millisOf(field);
  }

  /** Gives an existing field a deadline. */
  public void expireAt(byte[] field, long deadlineMillis) {
    FieldDeadlines all = setDeadline(field, deadlineMillis);
    if (entries instanceof RunEntries run) {
      run.move(field, all.countBefore(deadlineMillis));
    }
  }

  /** As {@link #expireAt} for each field that the source gives, but orders the fields only once. */
  public void expireAll(Consumer<ObjLongConsumer<byte[]>> source) {
    source.accept(this::setDeadline);
    if (deadlines != null && entries instanceof RunEntries run) {
      int rank = 0;
      for (byte[] field : deadlines.earliest(run.size())) {
        run.move(field, rank++);
      }
    }
  }

  /** Takes a field's deadline away, and says whether it had one. */
  public boolean persist(byte[] field) {
    if (deadlines == null || !deadlines.clear(field)) {
      return false;
    }
    record(PERSIST).putBytes(field);
    if (entries instanceof RunEntries run) {
      run.move(field, run.size() - 1);
    }
    return true;
  }

  /** How many fields have a deadline of at most this time. */
  public int countDueBy(long millis) {
    return deadlines == null ? 0 : deadlines.countBefore(millis + 1);
  }

  /** The first of those fields, up to a limit. */
  public List<byte[]> dueBy(long millis, int limit) {
    return deadlines == null ? List.of() : deadlines.earliest(Math.min(countDueBy(millis), limit));
  }

  @Override
  public String encoding() {
    if (isListpack()) {
      return deadlines == null ? "listpack" : "listpackex";
    }
    return "hashtable";
  }

  @Override
  public long dueAtMillis() {
    return deadlines == null ? NO_DEADLINE : deadlines.earliestMillis();
  }

  @Override
  public ValueType<HashValue> type() {
    return TYPE;
  }

  @Override
  public boolean isEmpty() {
    return entries.size() == 0;
  }

  @Override
  public long elementCount() {
    return size();
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + entries.heapBytes() + (deadlines == null ? 0 : deadlines.heapBytes());
  }

  @Override
  public long copyableBytes() {
    return OBJECT_BYTES + entries.copyableBytes() + (deadlines == null ? 0 : deadlines.heapBytes());
  }

  @Override
  public boolean canSpillWhole() {
    return entries instanceof RunEntries && deadlines == null;
  }

  @Override
  public long seed() {
    return seed;
  }

  @Override
  public HashValue fork() {
    return new HashValue(seed, entries.fork(), deadlines == null ? null : deadlines.fork());
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case PUT -> put(fields.getBytes(), fields.getBytes());
      case REMOVE -> remove(fields.getBytes());
      case EXPIRE_AT -> expireAt(fields.getBytes(), fields.getLong());
      case PERSIST -> persist(fields.getBytes());
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    entries.forEach((field, value) -> out.begin(PUT).putBytes(field).putBytes(value));
    if (deadlines != null) {
      deadlines.forEach((field, millis) -> out.begin(EXPIRE_AT).putBytes(field).putLong(millis));
    }
  }

  private FieldDeadlines setDeadline(byte[] field, long deadlineMillis) {
    record(EXPIRE_AT).putBytes(field).putLong(deadlineMillis);
    if (deadlines == null) {
      // The seed differs from the entries', or deadlines set in scan order would crowd into few
      // slots.
      deadlines = new FieldDeadlines(~seed);
    }
    deadlines.set(field, deadlineMillis);
    return deadlines;
  }
}
