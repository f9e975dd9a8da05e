package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** A byte string. It shares the array that it was given until the first change in place. */
public final class StringValue extends Value {
  public static final ValueType<StringValue> TYPE =
      new ValueType<>("string", 0, StringValue.class, seed -> new StringValue(Bytes.EMPTY));

  private static final int WRITE_AT = 0;
  private static final int SPLICE = 1;
  private static final int MAX_EMBEDDED_BYTES = 44;
  private static final int OBJECT_BYTES = Heap.objectBytes(32);

  private byte[] array;
  private int offset;
  private int length;
  private boolean ownsArray;

  /** Whether it was changed in part, after which Redis calls a string raw. */
  private boolean edited;

  public StringValue(byte[] bytes) {
    this(bytes, 0, bytes.length);
  }

  public StringValue(byte[] array, int offset, int length) {
    this.array = array;
    this.offset = offset;
    this.length = length;
  }

  /** The array that holds the bytes from {@link #offset} on. Do not change or keep it. */
  public byte[] array() {
    return array;
  }

  public int offset() {
    return offset;
  }

  public int length() {
    return length;
  }

  /** The unsigned byte at a position inside the string. */
  public int byteAt(int position) {
    return array[offset + position] & 0xFF;
  }

  public byte[] toBytes() {
    return Arrays.copyOfRange(array, offset, offset + length);
  }

  public boolean contentEquals(byte[] bytes) {
    return Arrays.equals(array, offset, offset + length, bytes, 0, bytes.length);
  }

  public void writeTo(ReplySink reply) {
    writeTo(reply, 0, length);
  }

  /**
   * Writes a part. A sink may keep the array if that is mostly this part, so that a waiting reply
   * holds little more than it is charged for. The next change in place then makes the copy.
   */
  public void writeTo(ReplySink reply, int position, int count) {
    // An array that is not this value's own is never written to, unless it also holds a key.
    if (!ownsArray && count == array.length) {
      reply.bulk(array);
    } else if (offset == 0
        && count >= array.length - array.length / 4
        && reply.keepsRangeOf(count)) {
      ownsArray = false;
      reply.sharedBulk(array, position, count);
    } else {
      reply.bulk(array, offset + position, count);
    }
  }

  /** Whether {@link #reserve} would allocate nothing. */
  public boolean isReserved(int bytes) {
    return ownsArray && bytes <= array.length;
  }

  /** Makes sure that writing within this many bytes allocates nothing. The value stays as it is. */
  public void reserve(int bytes) {
    int newLength = Math.max(length, bytes);
    if (!isReserved(newLength)) {
      // Spare room in proportion keeps a run of appends linear.
      long spare = length > 0 && newLength > length ? newLength / 4 + 16 : 0;
      byte[] grown = new byte[(int) Math.min(newLength + spare, Integer.MAX_VALUE - 16)];
      System.arraycopy(array, offset, grown, 0, length);
      array = grown;
      offset = 0;
      ownsArray = true;
    }
    edited = true;
  }

  /**
   * Replaces the content with a copy of these bytes. It records nothing, since the keyspace does.
   */
  public void refill(byte[] bytes) {
    if (ownsArray && array.length == bytes.length) {
      System.arraycopy(bytes, 0, array, 0, bytes.length);
    } else {
      array = bytes.clone();
      offset = 0;
      ownsArray = true;
    }
    length = bytes.length;
    edited = false;
  }

  /** Overwrites from {@code position} on, padding any gap with zeros. */
  public void writeAt(int position, byte[] bytes) {
    int newLength = Math.max(length, position + bytes.length);
    reserve(newLength);
    record(WRITE_AT, heapBytes()).putLong(position).putBytes(bytes);
    System.arraycopy(bytes, 0, array, position, bytes.length);
    length = newLength;
  }

  /**
   * Replaces the content with as many other bytes. {@code maker} gets the present array to fill, or
   * an empty one if that is shared. This value then owns the array that it returns.
   */
  public void rewrite(UnaryOperator<byte[]> maker) {
    array = maker.apply(ownsArray && array.length == length ? array : Bytes.EMPTY);
    offset = 0;
    ownsArray = true;
    record(WRITE_AT, heapBytes()).putLong(0).putBytes(array, 0, length);
  }

  /** Replaces {@code removed} bytes from {@code position} on, moving the bytes after them. */
  public void splice(int position, int removed, byte[] bytes) {
    int newLength = length - removed + bytes.length;
    reserve(newLength);
    record(SPLICE, heapBytes()).putLong(position).putLong(removed).putBytes(bytes);
    int kept = position + removed;
    System.arraycopy(array, kept, array, position + bytes.length, length - kept);
    System.arraycopy(bytes, 0, array, position, bytes.length);
    // A later write beyond the end counts on the spare room being zeros.
    Arrays.fill(array, Math.min(newLength, length), length, (byte) 0);
    length = newLength;
  }

  @Override
  public ValueType<StringValue> type() {
    return TYPE;
  }

  @Override
  public String encoding() {
    if (edited || length > MAX_EMBEDDED_BYTES) {
      return "raw";
    }
    return Longs.isValid(array, offset, length) ? "int" : "embstr";
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public long elementCount() {
    return length();
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Bytes.heapBytes(array.length);
  }

  @Override
  public boolean canSpillWhole() {
    // A block does not say that a short string was edited, which its encoding shows.
    return !edited || length > MAX_EMBEDDED_BYTES;
  }

  @Override
  public StringValue fork() {
    ownsArray = false;
    StringValue fork = new StringValue(array, offset, length);
    fork.edited = edited;
    return fork;
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case WRITE_AT -> writeAt(fields.getInt(), fields.getBytes());
      case SPLICE -> splice(fields.getInt(), fields.getInt(), fields.getBytes());
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    out.begin(WRITE_AT).putLong(0).putBytes(array, offset, length);
  }
}
