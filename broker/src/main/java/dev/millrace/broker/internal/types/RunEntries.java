package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A small hash or set in one run, in the order of adding. The limits are Redis's defaults, so the
 * order holds wherever users may have come to rely on it.
 */
final class RunEntries implements Entries {
  static final int MAX_FIELDS = 512;
  static final int MAX_MEMBERS = 128;

  static final int LISTPACK_STRING_BYTES = 64;

  private static final int OBJECT_BYTES = Heap.objectBytes(24);

  private final StringRun run;

  /** The strings that one entry takes: a name, and in a hash its value. */
  private final int width;

  private RunEntries(StringRun run, int width) {
    this.run = run;
    this.width = width;
  }

  static RunEntries ofHash() {
    return new RunEntries(new StringRun(null), 2);
  }

  /** A hash of a copy of these fields and values. The fields must be distinct. */
  static RunEntries ofHash(StringRun pairs) {
    return new RunEntries(pairs.copyFor(null), 2);
  }

  static RunEntries ofSet() {
    return new RunEntries(new StringRun(null), 1);
  }

  /** Makes room for these strings in one step. */
  void reserve(List<byte[]> strings) {
    run.reserve(strings);
  }

  /** Moves the entry of a hash's existing field so that {@code rank} others come before it. */
  void move(byte[] name, int rank) {
    if (run.holdsAt(rank * width, name)) {
      return;
    }
    int index = indexOf(name);
    byte[] value = run.get(index + 1);
    run.remove(index, width);
    run.insert(rank * width, name);
    run.insert(rank * width + 1, value);
  }

  /** Whether Redis would keep these in a listpack. */
  boolean fitsListpack() {
    for (int index = 0; index < run.size(); index++) {
      if (run.lengthOf(index) > LISTPACK_STRING_BYTES) {
        return false;
      }
    }
    return true;
  }

  @Override
  public int size() {
    return run.size() / width;
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + run.heapBytes();
  }

  @Override
  public Entries fork() {
    return new RunEntries(run.copyFor(null), width);
  }

  @Override
  public Entries ableToHold(byte[] name, long seed) {
    return !isFull() || contains(name) ? this : copyInto(new TableEntries(seed));
  }

  @Override
  public boolean contains(byte[] name) {
    return indexOf(name) >= 0;
  }

  @Override
  public byte @Nullable [] get(byte[] name) {
    int index = indexOf(name);
    return index < 0 ? null : valueAfter(index);
  }

  @Override
  public boolean put(byte[] name, byte[] value) {
    int index = indexOf(name);
    if (index < 0) {
      append(name, value);
    } else if (hasValues()) {
      run.set(index + 1, value);
    }
    return index < 0;
  }

  @Override
  public boolean remove(byte[] name) {
    int index = indexOf(name);
    if (index >= 0) {
      run.remove(index, width);
    }
    return index >= 0;
  }

  @Override
  public byte[] randomName(RandomGenerator random) {
    return run.get(random.nextInt(size()) * width);
  }

  @Override
  public void forEachWhile(BiPredicate<byte[], byte[]> visitor) {
    int index = 0;
    while (index < run.size() && visitor.test(run.get(index), valueAfter(index))) {
      index += width;
    }
  }

  /**
   * Scans in several steps if Redis would. It uses the order of the table that may replace this
   * run, so a cursor stays valid then.
   */
  @Override
  public long scan(long cursor, long count, long seed, BiConsumer<byte[], byte[]> visitor) {
    if ((cursor == 0 && count >= size()) || fitsListpack()) {
      return Entries.super.scan(cursor, count, seed, visitor);
    }
    Entries names = new TableEntries(seed);
    for (int index = 0; index < run.size(); index += width) {
      names.put(run.get(index), Bytes.EMPTY);
    }
    return names.scan(
        cursor, count, seed, (name, none) -> visitor.accept(name, valueAfter(indexOf(name))));
  }

  @Override
  public void writeTo(BulkSink reply, boolean names, boolean values) {
    for (int index = names ? 0 : 1; index < run.size(); index += names && values ? 1 : width) {
      run.writeTo(reply, index);
    }
  }

  @Override
  public void writeValueTo(ReplySink reply, byte[] name) {
    int index = indexOf(name);
    if (index < 0) {
      reply.nullBulk();
    } else {
      run.writeTo(reply, index + 1);
    }
  }

  private boolean isFull() {
    return run.size() >= (hasValues() ? MAX_FIELDS * 2 : MAX_MEMBERS);
  }

  private void append(byte[] name, byte[] value) {
    run.add(End.RIGHT, name);
    if (hasValues()) {
      run.add(End.RIGHT, value);
    }
  }

  private boolean hasValues() {
    return width == 2;
  }

  private int indexOf(byte[] name) {
    return run.indexOf(name, 0, width);
  }

  private byte[] valueAfter(int index) {
    return hasValues() ? run.get(index + 1) : Bytes.EMPTY;
  }
}
