package dev.millrace.broker.internal.effect;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockNamer;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Gathers effects into one record. An effect is an operation code followed by its fields, which
 * {@link EffectReader} reads back in the same order.
 */
public final class EffectWriter {
  /** Drops everything, for values outside the keyspace, for replay and for memory-only brokers. */
  public static final EffectWriter DISCARD = new EffectWriter(false);

  private static final int MAX_VARINT_BYTES = 10;
  private static final int MAX_RECORD_BYTES = Integer.MAX_VALUE - 64;
  private static final int RETAINED_BYTES = 1 << 20;

  private final boolean keeping;
  private @Nullable LongSupplier roomBytes;
  private @Nullable BlockNamer namer;
  private byte[] buffer = Bytes.EMPTY;
  private int length;
  private @Nullable EffectWriter copy;
  private int copiedLength;

  public EffectWriter() {
    this(true);
  }

  private EffectWriter(boolean keeping) {
    this.keeping = keeping;
  }

  /** Says what a large buffer may take together with the one that it outgrows. */
  public void limitMemory(LongSupplier roomBytes) {
    this.roomBytes = roomBytes;
  }

  /** Makes this the writer of a local snapshot, which may {@linkplain #putBlock name blocks}. */
  public void nameBlocksTo(BlockNamer namer) {
    this.namer = namer;
  }

  public boolean namesBlocks() {
    return namer != null;
  }

  /** False if nothing is kept, so a caller may skip work that only feeds this writer. */
  public boolean isKeeping() {
    return keeping;
  }

  /** Writes any long; small magnitudes take one byte. */
  public EffectWriter putLong(long value) {
    if (keeping) {
      reserve(MAX_VARINT_BYTES);
      putUnsigned((value << 1) ^ (value >> 63));
    }
    return this;
  }

  public EffectWriter putBoolean(boolean value) {
    return putLong(value ? 1 : 0);
  }

  public EffectWriter putDouble(double value) {
    // Round numbers end in zero bits, which reversing turns into a short varint.
    return putLong(Long.reverse(Double.doubleToRawLongBits(value)));
  }

  public EffectWriter putBytes(byte[] bytes) {
    return putBytes(bytes, 0, bytes.length);
  }

  public EffectWriter putBytes(byte[] bytes, int offset, int count) {
    if (keeping) {
      reserve((long) MAX_VARINT_BYTES + count);
      putUnsigned(count);
      System.arraycopy(bytes, offset, buffer, length, count);
      length += count;
    }
    return this;
  }

  /**
   * Writes what {@link #putBytes} puts before so many bytes, for a caller that adds them itself.
   */
  public EffectWriter putLengthOfBytes(int count) {
    if (keeping) {
      reserve(MAX_VARINT_BYTES);
      putUnsigned(count);
    }
    return this;
  }

  /** Names a block. Only a writer that {@link #namesBlocks} can. */
  public EffectWriter putBlock(Block block) {
    BlockAddress address = requireNonNull(namer, "only a local snapshot names blocks").name(block);
    return putLong(address.file())
        .putLong(address.offset())
        .putLong(address.length())
        .putLong(address.checksum());
  }

  /** Adds whole effects that another writer has encoded. */
  public void putEffects(byte[] effects, int offset, int count) {
    if (keeping) {
      reserve(count);
      System.arraycopy(effects, offset, buffer, length, count);
      length += count;
    }
  }

  /** Has all that is written until the next call also added to {@code target}, by that call. */
  public void copyTo(@Nullable EffectWriter target) {
    if (copy != null && length > copiedLength) {
      copy.putEffects(buffer, copiedLength, length - copiedLength);
    }
    copy = target;
    copiedLength = length;
  }

  public byte[] buffer() {
    return buffer;
  }

  /** A copy of what has been written. */
  public byte[] toBytes() {
    return Arrays.copyOf(buffer, length);
  }

  public int length() {
    return length;
  }

  /** Drops the first {@code count} bytes, once they are in the journal. */
  public void dropFirst(int count) {
    copyTo(copy);
    length -= count;
    copiedLength = length;
    if (length == 0 && buffer.length > RETAINED_BYTES) {
      buffer = Bytes.EMPTY;
    } else {
      System.arraycopy(buffer, count, buffer, 0, length);
    }
  }

  /** Keeps only the first {@code count} bytes. */
  public void truncate(int count) {
    length = Math.min(length, count);
    copiedLength = Math.min(copiedLength, length);
    if (buffer.length > RETAINED_BYTES) {
      buffer = toBytes();
    }
  }

  private void putUnsigned(long value) {
    long rest = value;
    int position = length;
    for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
      buffer[position++] = (byte) (rest | 0x80);
    }
    buffer[position] = (byte) rest;
    length = position + 1;
  }

  private void reserve(long count) {
    if (length + count > buffer.length) {
      grow(length + count);
    }
  }

  private void grow(long needed) {
    long limit =
        roomBytes == null || needed <= RETAINED_BYTES
            ? MAX_RECORD_BYTES
            : Math.min(MAX_RECORD_BYTES, roomBytes.getAsLong() - buffer.length);
    if (needed > limit) {
      throw new RecordTooLarge();
    }
    // A large array needs free heap in one piece, so it asks for little more than it needs.
    long generous =
        needed > RETAINED_BYTES ? needed + needed / 4 : Math.max(needed + 256, buffer.length * 2L);
    buffer = Arrays.copyOf(buffer, (int) Math.min(generous, limit));
  }
}
