package dev.millrace.server.codec;

import dev.millrace.broker.internal.bytes.Bytes;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Bytes in order, as a chain of array slices. Growing never copies. One thread at a time may call.
 */
public final class ByteQueue {
  /**
   * Small appends share an array of this size, since an array for each would cost more than it
   * holds.
   */
  private static final int GATHERING_BYTES = 4096;

  /** The largest array that is kept for the next append, so that it is still in the cache. */
  private static final int MAX_REUSED_BYTES = 16 * 1024;

  /** A range of an array. It is never empty while it is in a queue. */
  private static final class Slice {
    final byte[] bytes;
    int start;
    int end;
    int room;
    boolean isGathered;
    @Nullable BlockPool lender;
    @Nullable Slice next;

    Slice(byte[] bytes, int start, int end) {
      this.bytes = bytes;
      this.start = start;
      this.end = end;
    }
  }

  private @Nullable Slice head;
  private @Nullable Slice tail;
  private long size;
  private byte[] reusable = Bytes.EMPTY;

  public long size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  void trim(BlockPool blocks) {
    blocks.keep(-reusable.length);
    reusable = Bytes.EMPTY;
  }

  private void clear() {
    head = null;
    tail = null;
    size = 0;
  }

  /**
   * Copies all that is readable. A queue that is filled this way reuses its arrays, so it must not
   * be passed to {@link #takeOver}.
   */
  void append(ByteBuf source, BlockPool blocks) {
    while (source.isReadable()) {
      Slice last = tail;
      if (last == null || last.room == 0) {
        last = emptySlice(source.readableBytes(), blocks);
        link(last, last);
      }
      int length = Math.min(last.room, source.readableBytes());
      source.readBytes(last.bytes, last.end, length);
      last.end += length;
      last.room -= length;
      size += length;
    }
  }

  /** The unused space before and after the bytes, in a queue that is filled by {@link #append}. */
  int slackBytes() {
    return head == null || tail == null ? 0 : head.start + tail.room;
  }

  /** The bytes that {@link #gather} has made room for, and that have yet to come. */
  int awaitedBytes() {
    return head != null && head.isGathered ? head.room : 0;
  }

  /**
   * Moves everything into one larger array, which {@link #append} fills up and {@link #take} then
   * returns as it is. The queue must not be empty.
   */
  void gather(int length) {
    Slice whole = new Slice(new byte[length], 0, (int) size);
    whole.room = length - whole.end;
    whole.isGathered = true;
    moveTo(ByteBuffer.wrap(whole.bytes));
    link(whole, whole);
    size = whole.end;
  }

  /** Empties {@code other} into this queue, without copying. */
  public void takeOver(ByteQueue other) {
    if (other.head != null) {
      link(other.head, Objects.requireNonNull(other.tail));
      size += other.size;
      other.clear();
    }
  }

  /** Moves as much as fits. */
  public void moveTo(ByteBuffer target) {
    drop(copyTo(target));
  }

  /** Copies as much as fits, and says how much that was. */
  public int copyTo(ByteBuffer target) {
    int room = target.remaining();
    for (Slice slice = head; slice != null && target.hasRemaining(); slice = slice.next) {
      target.put(slice.bytes, slice.start, Math.min(target.remaining(), slice.end - slice.start));
    }
    return room - target.remaining();
  }

  /** Removes the first bytes. */
  public void drop(int length) {
    for (int left = length; left > 0; ) {
      Slice first = first();
      int piece = Math.min(left, first.end - first.start);
      advance(first, piece);
      left -= piece;
    }
  }

  /** Removes and returns everything. */
  public byte[] takeAll() {
    return takeScattered(Math.toIntExact(size), 0);
  }

  /** Adds a range that will never change, without copying it. */
  void share(byte[] bytes, int from, int to) {
    if (from < to) {
      Slice slice = new Slice(bytes, from, to);
      link(slice, slice);
      size += to - from;
    }
  }

  /** Keeps only the first bytes of the queue, which must not be one that {@link #append} fills. */
  void truncate(long length) {
    Slice slice = head;
    clear();
    for (; slice != null && size < length; slice = slice.next) {
      share(slice.bytes, slice.start, (int) Math.min(slice.end, slice.start + length - size));
    }
  }

  byte peek() {
    Slice first = first();
    return first.bytes[first.start];
  }

  /** The offset of the first {@code wanted} from {@code from} up to {@code to}, or -1. */
  int indexOf(char wanted, int from, int to) {
    int passed = 0;
    for (Slice slice = head; slice != null && passed < to; slice = slice.next) {
      int length = Math.min(slice.end - slice.start, to - passed);
      for (int i = Math.max(0, from - passed); i < length; i++) {
        if (slice.bytes[slice.start + i] == wanted) {
          return passed + i;
        }
      }
      passed += length;
    }
    return -1;
  }

  /**
   * Removes and returns the number of a line such as {@code $42}, if that is the usual kind: short,
   * unsigned and in one slice. Otherwise it changes nothing and returns -1.
   */
  int takePlainHeader(char marker) {
    Slice first = head;
    if (first == null || first.bytes[first.start] != marker) {
      return -1;
    }
    byte[] bytes = first.bytes;
    int digitsFrom = first.start + 1;
    int stop = Math.min(first.end - 1, digitsFrom + 10);
    int value = 0;
    for (int i = digitsFrom; i < stop; i++) {
      int digit = bytes[i] - '0';
      if (digit >= 0 && digit <= 9 && (value != 0 || i == digitsFrom)) {
        value = value * 10 + digit;
      } else if (bytes[i] == '\r' && i > digitsFrom) {
        advance(first, i + 2 - first.start);
        return value;
      } else {
        break;
      }
    }
    return -1;
  }

  /** Removes and returns {@code length} bytes, and drops {@code trailing} more. */
  byte[] take(int length, int trailing) {
    Slice first = first();
    if (first.end - first.start - trailing >= length) {
      byte[] taken = Arrays.copyOfRange(first.bytes, first.start, first.start + length);
      advance(first, length + trailing);
      return taken;
    }
    return takeScattered(length, trailing);
  }

  private byte[] takeScattered(int length, int trailing) {
    byte[] taken = Bytes.EMPTY;
    if (head != null && head.isGathered) {
      taken = head.bytes;
      advance(head, length);
    } else if (length > 0) {
      taken = new byte[length];
      moveTo(ByteBuffer.wrap(taken));
    }
    drop(trailing);
    return taken;
  }

  /**
   * Takes a block from the pool only if it will be filled at once, so that {@link #size} stays
   * close to the memory in use.
   */
  private Slice emptySlice(int wanted, BlockPool blocks) {
    Slice slice;
    if (wanted >= BlockPool.BYTES) {
      slice = new Slice(blocks.take(), 0, 0);
      slice.lender = blocks;
    } else {
      byte[] bytes =
          tail == null ? firstArray(wanted, blocks) : new byte[Math.max(wanted, GATHERING_BYTES)];
      slice = new Slice(bytes, 0, 0);
    }
    slice.room = slice.bytes.length;
    return slice;
  }

  private byte[] firstArray(int length, BlockPool blocks) {
    if (length <= reusable.length) {
      return reusable;
    }
    byte[] array = new byte[length];
    if (length <= MAX_REUSED_BYTES && blocks.keep(length - reusable.length)) {
      reusable = array;
    }
    return array;
  }

  /**
   * If the first slice starts with {@code expected} and has {@code trailing} more bytes, removes
   * both and returns true.
   */
  boolean skip(byte[] expected, int trailing) {
    Slice first = first();
    if (first.end - first.start - trailing < expected.length) {
      return false;
    }
    for (int i = 0; i < expected.length; i++) {
      if (first.bytes[first.start + i] != expected[i]) {
        return false;
      }
    }
    advance(first, expected.length + trailing);
    return true;
  }

  private Slice first() {
    return Objects.requireNonNull(head);
  }

  private void advance(Slice first, int length) {
    first.start += length;
    size -= length;
    if (first.start == first.end) {
      head = first.next;
      // A dead slice in the old generation would keep its successors alive.
      first.next = null;
      if (first.lender != null) {
        first.lender.giveBack(first.bytes);
      }
      if (head == null) {
        tail = null;
      }
    }
  }

  private void link(Slice from, Slice to) {
    if (tail == null) {
      head = from;
    } else {
      tail.next = from;
    }
    tail = to;
  }
}
