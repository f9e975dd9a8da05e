package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;

/** A string seen as bits, from each byte's highest down. The bits after its end are zeros. */
public record Bitmap(StringValue string) {
  /** What {@link #find} gives when no bit matches, as in the protocol. */
  public static final long NOT_FOUND = -1;

  private static final int BLOCK_BYTES = 4096;

  /** The unsigned number in {@code width} bits, at most 64. */
  public long get(long position, int width) {
    long field = 0;
    for (long at = position, end = position + width; at < end; ) {
      int taken = bitsInByte(at, end);
      int unread = Byte.SIZE - (int) (at & 7) - taken;
      field = field << taken | (byteAt(at >> 3) >> unread & ((1 << taken) - 1));
      at += taken;
    }
    return field;
  }

  /** Stores the lowest {@code width} bits of a number, and says whether the string changed. */
  public boolean set(long position, int width, long field) {
    long end = position + width;
    byte[] bytes = new byte[bytesFor(end) - (int) (position >> 3)];
    boolean changed = bytesFor(end) > string.length();
    long at = position;
    for (int i = 0; i < bytes.length; i++) {
      int taken = bitsInByte(at, end);
      int unwritten = Byte.SIZE - (int) (at & 7) - taken;
      int mask = ((1 << taken) - 1) << unwritten;
      int old = byteAt(at >> 3);
      at += taken;
      int updated = (old & ~mask) | ((int) (field >>> (end - at)) << unwritten & mask);
      changed |= updated != old;
      bytes[i] = (byte) updated;
    }
    if (changed) {
      string.writeAt((int) (position >> 3), bytes);
    }
    return changed;
  }

  /** Pads the string until it holds this many bits, and says whether it had to. */
  public boolean growTo(long bits) {
    boolean grows = bytesFor(bits) > string.length();
    if (grows) {
      string.writeAt(bytesFor(bits), Bytes.EMPTY);
    }
    return grows;
  }

  /** Counts the ones from {@code from} up to but without {@code to}, all inside the string. */
  public long count(long from, long to) {
    if (from >= to) {
      return 0;
    }
    int head = bitsInByte(from, to);
    int firstByte = bytesFor(from + head);
    int words = (int) ((to - from - head) / Long.SIZE);
    long tail = from + head + (long) words * Long.SIZE;
    long count = Long.bitCount(get(from, head));
    count += Long.bitCount(get(tail, (int) (to - tail)));
    byte[] array = string.array();
    int at = string.offset() + firstByte;
    int end = at + words * Long.BYTES;
    for (; end - at >= BLOCK_BYTES; at += BLOCK_BYTES) {
      count += onesInBlock(array, at);
    }
    for (; at < end; at += Long.BYTES) {
      count += onesInWord(array, at);
    }
    return count;
  }

  /** The first such bit from {@code from} up to but without {@code to}, all inside the string. */
  public long find(boolean one, long from, long to) {
    long other = one ? 0 : -1L;
    for (long at = from; at < to; ) {
      int taken = bitsInByte(at, to);
      long matches = (get(at, taken) ^ other) << (Long.SIZE - taken);
      if (matches != 0) {
        return at + Long.numberOfLeadingZeros(matches);
      }
      at += taken;
      at += (long) Long.SIZE * leadingWords(other, (int) (at >> 3), (int) ((to - at) / Long.SIZE));
    }
    return NOT_FOUND;
  }

  /** The JIT shapes a loop by the lengths that it sees first, so this one has a fixed length. */
  private static int onesInBlock(byte[] array, int start) {
    int low = 0;
    int high = 0;
    for (int at = start; at < start + BLOCK_BYTES; at += 4 * Long.BYTES) {
      low += onesInWord(array, at) + onesInWord(array, at + Long.BYTES);
      high += onesInWord(array, at + 2 * Long.BYTES) + onesInWord(array, at + 3 * Long.BYTES);
    }
    return low + high;
  }

  private static int onesInWord(byte[] array, int at) {
    return Long.bitCount((long) Bytes.LONGS.get(array, at));
  }

  private int leadingWords(long pattern, int firstByte, int limit) {
    byte[] array = string.array();
    int start = string.offset() + firstByte;
    if (limit == 0 || (long) Bytes.LONGS.get(array, start) != pattern) {
      return 0;
    }
    // Comparing each word with the next lets the JDK use vector instructions.
    int end = start + limit * Long.BYTES;
    int same = Arrays.mismatch(array, start, end - Long.BYTES, array, start + Long.BYTES, end);
    return same < 0 ? limit : 1 + same / Long.BYTES;
  }

  private int byteAt(long index) {
    return index < string.length() ? string.byteAt((int) index) : 0;
  }

  /** How many of the bits from {@code at} up to {@code end} lie in the byte of the first. */
  private static int bitsInByte(long at, long end) {
    return (int) Math.min(Byte.SIZE - (at & 7), end - at);
  }

  public static int bytesFor(long bits) {
    return (int) ((bits + 7) >> 3);
  }
}
