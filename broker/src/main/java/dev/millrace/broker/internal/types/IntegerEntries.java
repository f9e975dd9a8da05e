package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.reply.BulkSink;
import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A small set of nothing but integers, in rising order. */
final class IntegerEntries implements Entries {
  static final int MAX_MEMBERS = 512;
  private static final int FIXED_BYTES = Heap.objectBytes(40);
  private static final long[] NONE = {};

  private long[] numbers = NONE;
  private int size;

  @Override
  public int size() {
    return size;
  }

  @Override
  public long heapBytes() {
    return FIXED_BYTES + (long) numbers.length * Long.BYTES;
  }

  @Override
  public IntegerEntries fork() {
    IntegerEntries fork = new IntegerEntries();
    fork.numbers = Arrays.copyOf(numbers, size);
    fork.size = size;
    return fork;
  }

  @Override
  public Entries ableToHold(byte[] name, long seed) {
    if (Longs.isValid(name) && (size < MAX_MEMBERS || contains(name))) {
      return this;
    }
    return copyInto(size < RunEntries.MAX_MEMBERS ? RunEntries.ofSet() : new TableEntries(seed));
  }

  @Override
  public boolean contains(byte[] name) {
    return indexOf(name) >= 0;
  }

  @Override
  public byte @Nullable [] get(byte[] name) {
    return contains(name) ? Bytes.EMPTY : null;
  }

  @Override
  public boolean put(byte[] name, byte[] value) {
    long number = Longs.parse(name);
    boolean isHighest = size == 0 || number > numbers[size - 1];
    int index = isHighest ? size : ~indexOf(number);
    if (index < 0) {
      return false;
    }
    if (size == numbers.length) {
      numbers = Arrays.copyOf(numbers, size + size / 2 + 2);
    }
    System.arraycopy(numbers, index, numbers, index + 1, size - index);
    numbers[index] = number;
    size++;
    return true;
  }

  @Override
  public boolean remove(byte[] name) {
    int index = indexOf(name);
    if (index >= 0) {
      size--;
      System.arraycopy(numbers, index + 1, numbers, index, size - index);
    }
    return index >= 0;
  }

  @Override
  public byte[] randomName(RandomGenerator random) {
    return Longs.format(numbers[random.nextInt(size)]);
  }

  @Override
  public void forEachWhile(BiPredicate<byte[], byte[]> visitor) {
    int index = 0;
    while (index < size && visitor.test(Longs.format(numbers[index]), Bytes.EMPTY)) {
      index++;
    }
  }

  @Override
  public void writeTo(BulkSink reply, boolean names, boolean values) {
    byte[] digits = new byte[Longs.MAX_LENGTH];
    for (int index = 0; index < size; index++) {
      reply.bulk(digits, 0, Longs.write(numbers[index], digits, 0));
    }
  }

  /** Adds the leading strings that are ever higher numbers, as far as they fit, and counts them. */
  int appendRising(StringRun strings) {
    int before = size;
    int limit = Math.min(before + strings.size(), MAX_MEMBERS);
    numbers = Arrays.copyOf(numbers, limit);
    for (long highest = size == 0 ? Long.MIN_VALUE : numbers[size - 1]; size < limit; size++) {
      long number = strings.numberOrMin(size - before);
      if (number <= highest) {
        break;
      }
      numbers[size] = number;
      highest = number;
    }
    return size - before;
  }

  /** Keeps the numbers that another set has, or with {@code present} false, those that it lacks. */
  void retain(IntegerEntries other, boolean present) {
    int kept = 0;
    for (int index = 0; index < size; index++) {
      if ((other.indexOf(numbers[index]) >= 0) == present) {
        numbers[kept++] = numbers[index];
      }
    }
    size = kept;
  }

  /**
   * Adds the numbers of another set and returns true, unless this one is past its limit already.
   */
  boolean absorb(IntegerEntries other) {
    if (size > MAX_MEMBERS) {
      return false;
    }
    long[] merged = new long[size + other.size];
    int count = 0;
    for (int mine = 0, its = 0; mine < size || its < other.size; count++) {
      boolean takesMine = its == other.size || (mine < size && numbers[mine] <= other.numbers[its]);
      merged[count] = takesMine ? numbers[mine++] : other.numbers[its];
      its += its < other.size && other.numbers[its] == merged[count] ? 1 : 0;
    }
    numbers = merged;
    size = count;
    return true;
  }

  private int indexOf(byte[] name) {
    return Longs.isValid(name) ? indexOf(Longs.parse(name)) : -1;
  }

  private int indexOf(long number) {
    return Arrays.binarySearch(numbers, 0, size, number);
  }
}
