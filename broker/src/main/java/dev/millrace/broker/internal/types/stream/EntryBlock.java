package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Neighbouring entries, packed in one array. A removed entry keeps its place until all are gone.
 *
 * <p>An entry is a row of varints: milliseconds since the block's first id, sequence, and the count
 * of its strings. Each string follows as its length plus one and its bytes, or as {@link #REPEAT}
 * if the block's first entry has the same string in that position. Snapshots store these bytes.
 */
final class EntryBlock implements LogPart {
  private static final int REPEAT = 0;
  private static final int MAX_ID_BYTES = 20;
  private static final int MAX_COUNT_BYTES = 5;
  private static final int MAX_ENTRY_BYTES = 1 << 30;
  private static final int OBJECT_BYTES = Heap.objectBytes(96);

  final StreamId base;
  final @Nullable Object owner;
  private byte[] data;

  /** The offset of each entry. For a removed entry it is stored as its complement. */
  private int[] starts;

  private int length;
  private int size;
  private int live;
  private int firstLive;
  private long nominalBytes;

  private EntryBlock(StreamId base, @Nullable Object owner, byte[] data, int[] starts) {
    this.base = base;
    this.owner = owner;
    this.data = data;
    this.starts = starts;
  }

  /** An empty block, with room for about as much as the one before it took. */
  static EntryBlock after(@Nullable EntryBlock previous, StreamId base, @Nullable Object owner) {
    return previous == null || previous.size == 1
        ? new EntryBlock(base, owner, Bytes.EMPTY, new int[1])
        : new EntryBlock(base, owner, new byte[previous.length * 9 / 8], new int[previous.size]);
  }

  EntryBlock copyFor(@Nullable Object newOwner) {
    EntryBlock copy = new EntryBlock(base, newOwner, data.clone(), starts.clone());
    copy.length = length;
    copy.size = size;
    copy.live = live;
    copy.firstLive = firstLive;
    copy.nominalBytes = nominalBytes;
    return copy;
  }

  /** The number of places, with those of removed entries. */
  int size() {
    return size;
  }

  @Override
  public StreamId base() {
    return base;
  }

  @Override
  public StreamId firstId() {
    return idAt(firstLive);
  }

  @Override
  public int blockCount() {
    return 1;
  }

  @Override
  public List<EntryBlock> blocks() {
    return List.of(this);
  }

  @Override
  public int live() {
    return live;
  }

  int firstLive() {
    return firstLive;
  }

  /** The size by which {@link BlockLimits} judges. */
  long nominalBytes() {
    return nominalBytes;
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Bytes.heapBytes(data.length) + (long) starts.length * Integer.BYTES;
  }

  boolean isLive(int index) {
    return starts[index] >= 0;
  }

  int liveBetween(int from, int to) {
    if (live == size - firstLive) {
      return Math.max(0, to - Math.max(from, firstLive));
    }
    int count = 0;
    for (int index = from; index < to; index++) {
      count += isLive(index) ? 1 : 0;
    }
    return count;
  }

  StreamId idAt(int index) {
    int start = startOf(index);
    return new StreamId(base.millis() + varintAt(start), varintAt(skipVarint(start)));
  }

  /** How many places have an id below this one, or up to it if {@code inclusive}. */
  int countBelow(StreamId id, boolean inclusive) {
    int bound = inclusive ? 0 : 1;
    if (compare(id, size - 1) >= bound) {
      return size;
    }
    int low = 0;
    for (int high = size - 1; low < high; ) {
      int middle = (low + high) >>> 1;
      if (compare(id, middle) >= bound) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  /** Compares an id with the one at an index. */
  int compare(StreamId id, int index) {
    int start = startOf(index);
    return id.compareTo(base.millis() + varintAt(start), varintAt(skipVarint(start)));
  }

  /** The most bytes that an entry can take. It refuses one that is too large. */
  static int roomFor(byte[][] strings, int from) {
    long room = MAX_ID_BYTES + MAX_COUNT_BYTES;
    for (int i = from; i < strings.length; i++) {
      room += MAX_COUNT_BYTES + strings[i].length;
    }
    if (room > MAX_ENTRY_BYTES) {
      throw new ErrorReply("ERR Elements are too large to be stored");
    }
    return (int) room;
  }

  void append(StreamId id, byte[][] strings, int from, int room) {
    if (length + room > data.length) {
      data = Arrays.copyOf(data, Math.max(length + room, length + length / 2));
    }
    if (size == starts.length) {
      starts = Arrays.copyOf(starts, size * 2);
    }
    int count = strings.length - from;
    int model = size == 0 ? 0 : skipVarint(skipVarint(0));
    int modelCount = size == 0 ? 0 : (int) varintAt(model);
    boolean sameNames = count == modelCount;
    starts[size] = length;
    putVarint(id.millis() - base.millis());
    putVarint(id.sequence());
    putVarint(count);
    model = skipVarint(model);
    for (int i = 0; i < count; i++) {
      byte[] string = strings[from + i];
      boolean repeats = false;
      if (i < modelCount) {
        int start = skipVarint(model);
        model = start + (int) varintAt(model) - 1;
        repeats = Arrays.equals(data, start, model, string, 0, string.length);
      }
      if (repeats) {
        putVarint(REPEAT);
      } else {
        sameNames &= i % 2 == 1;
        putVarint(string.length + 1L);
        System.arraycopy(string, 0, data, length, string.length);
        length += string.length;
      }
    }
    if (size == 0) {
      nominalBytes = BlockLimits.weighHeader(strings, from);
    }
    nominalBytes += BlockLimits.weighEntry(base, id, strings, from, sameNames || size == 0);
    size++;
    live++;
  }

  /** Gives back spare room, once no more will be appended. */
  void seal() {
    if (data.length - length > length / 4) {
      data = Arrays.copyOf(data, length);
    }
    if (starts.length - size > size / 4) {
      starts = Arrays.copyOf(starts, size);
    }
  }

  void remove(int index) {
    starts[index] = ~starts[index];
    live--;
    while (firstLive < size && !isLive(firstLive)) {
      firstLive++;
    }
  }

  /** Writes an entry's fields and values as one array. */
  void writeFields(BulkSink reply, int index) {
    int model = skipVarint(skipVarint(0));
    int modelCount = (int) varintAt(model);
    int position = skipVarint(skipVarint(startOf(index)));
    int count = (int) varintAt(position);
    reply.array(count);
    model = skipVarint(model);
    position = skipVarint(position);
    for (int i = 0; i < count; i++) {
      int modelStart = model;
      if (i < modelCount) {
        modelStart = skipVarint(model);
        model = modelStart + (int) varintAt(model) - 1;
      }
      int header = (int) varintAt(position);
      position = skipVarint(position);
      if (header == REPEAT) {
        reply.bulk(data, modelStart, model - modelStart);
      } else {
        reply.bulk(data, position, header - 1);
        position += header - 1;
      }
    }
  }

  void writeTo(EffectWriter effect) {
    base.writeTo(effect).putBytes(data, 0, length).putLong(size).putLong(nominalBytes);
    for (int index = 0; index < size; index++) {
      effect.putLong(starts[index]);
    }
  }

  static EntryBlock read(EffectReader fields, @Nullable Object owner) {
    EntryBlock block =
        new EntryBlock(StreamId.read(fields), owner, fields.getBytes(), new int[fields.getInt()]);
    block.nominalBytes = fields.getLong();
    block.length = block.data.length;
    block.size = block.starts.length;
    for (int index = 0; index < block.size; index++) {
      block.starts[index] = fields.getInt();
      block.live += block.isLive(index) ? 1 : 0;
      block.firstLive += block.live == 0 ? 1 : 0;
    }
    return block;
  }

  private int startOf(int index) {
    return isLive(index) ? starts[index] : ~starts[index];
  }

  private long varintAt(int position) {
    long value = 0;
    for (int at = position, shift = 0; ; at++, shift += 7) {
      value |= (data[at] & 0x7FL) << shift;
      if (data[at] >= 0) {
        return value;
      }
    }
  }

  private int skipVarint(int position) {
    int at = position;
    while (data[at] < 0) {
      at++;
    }
    return at + 1;
  }

  private void putVarint(long value) {
    long rest = value;
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      data[length++] = (byte) (rest | 0x80);
    }
    data[length++] = (byte) rest;
  }
}
