package dev.millrace.broker.internal.effect;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads one record's fields in the order that {@link EffectWriter} wrote them. */
public final class EffectReader {
  private final byte[] record;
  private final int end;
  private int position;
  private @Nullable BlockStore blocks;

  public EffectReader(byte[] record, int length) {
    this(record, 0, length);
  }

  public EffectReader(byte[] record, int start, int end) {
    this.record = record;
    this.position = start;
    this.end = end;
  }

  /** Makes this the reader of a local snapshot, whose blocks are in that store. */
  public EffectReader withBlocks(@Nullable BlockStore store) {
    blocks = store;
    return this;
  }

  public boolean hasMore() {
    return position < end;
  }

  public long getLong() {
    long zigzag = getUnsigned();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }

  public int getInt() {
    return Math.toIntExact(getLong());
  }

  public boolean getBoolean() {
    return getLong() != 0;
  }

  public double getDouble() {
    return Double.longBitsToDouble(Long.reverse(getLong()));
  }

  /** A new array, which the caller may keep. */
  public byte[] getBytes() {
    int count = Math.toIntExact(getUnsigned());
    int start = Objects.checkFromIndexSize(position, count, end);
    position += count;
    return Arrays.copyOfRange(record, start, position);
  }

  /** A block that a local snapshot names. */
  public Block getBlock() {
    BlockAddress address = getBlockAddress();
    return new Block(Objects.requireNonNull(blocks), address);
  }

  public BlockAddress getBlockAddress() {
    if (blocks == null) {
      throw new IllegalArgumentException("it names a block, which only a local snapshot may");
    }
    BlockAddress address = new BlockAddress(getInt(), getInt(), getInt(), getInt());
    blocks.adopt(address);
    return address;
  }

  public void skipBytes() {
    int count = Math.toIntExact(getUnsigned());
    position = Objects.checkFromIndexSize(position, count, end) + count;
  }

  /** Where the next field starts. */
  public int position() {
    return position;
  }

  private long getUnsigned() {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = record[Objects.checkIndex(position++, end)];
      value |= (next & 0x7FL) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }
}
