package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Tombstones of one bit each, for ids that are a producer's name and a serial. A bit says only that
 * the job completed without a result, which is all there is to say of most jobs.
 */
final class TombstoneBlocks {
  /**
   * The bits of 64 consecutive serials. Its key is the producer's name and the block's number, and
   * its time is that of its latest bit.
   */
  static final class Block extends DeadlineEntry {
    private static final int OBJECT_BYTES = Heap.objectBytes(56);

    final long bits;

    Block(byte[] key, long atMillis, long bits) {
      super(key, atMillis);
      this.bits = bits;
    }

    static Block read(EffectReader in) {
      return new Block(in.getBytes(), in.getLong(), in.getLong());
    }

    @Override
    public long heapBytes() {
      return OBJECT_BYTES + Fields.heapBytes(key());
    }

    @Override
    public void write(EffectWriter out) {
      out.putBytes(key()).putLong(dueAtMillis).putLong(bits);
    }
  }

  @SuppressWarnings("ArrayRecordComponent") // Positions are never compared.
  private record Position(byte[] blockKey, long bit) {
    /** Null if the id does not end in a serial. */
    static @Nullable Position of(byte[] id) {
      int start = id.length;
      while (start > 0 && id[start - 1] != Producer.SEPARATOR) {
        start--;
      }
      long serial = start == 0 ? -1 : Longs.parseOrMin(id, start, id.length - start);
      if (serial < 0) {
        return null;
      }
      ByteBuffer key = ByteBuffer.allocate(start + Long.BYTES).put(id, 0, start);
      return new Position(key.putLong(serial / Long.SIZE).array(), 1L << (serial % Long.SIZE));
    }
  }

  private final DeadlineIndex<Block> blocks;
  private int size;

  TombstoneBlocks(long seed) {
    blocks = new DeadlineIndex<>(QueueEffect.TOMBSTONE_BLOCK, seed);
  }

  /** Forks the original. */
  TombstoneBlocks(TombstoneBlocks original) {
    blocks = new DeadlineIndex<>(original.blocks);
    size = original.size;
  }

  /** How many ids are remembered. */
  int size() {
    return size;
  }

  long oldestAtMillis() {
    return blocks.dueAtMillis();
  }

  long heapBytes() {
    return blocks.heapBytes();
  }

  long droppableBytes() {
    return blocks.entryBytes();
  }

  boolean contains(byte[] id) {
    Position position = size == 0 ? null : Position.of(id);
    return position != null && (bitsOf(position.blockKey) & position.bit) != 0;
  }

  /** Returns false, and does nothing, if the id does not end in a serial. */
  boolean add(byte[] id, long nowMillis) {
    Position position = Position.of(id);
    if (position != null) {
      put(new Block(position.blockKey, nowMillis, bitsOf(position.blockKey) | position.bit));
    }
    return position != null;
  }

  void remove(byte[] id) {
    Position position = Position.of(id);
    Block block = position == null ? null : blocks.get(position.blockKey);
    if (position != null && block != null) {
      put(new Block(block.key(), block.dueAtMillis, block.bits & ~position.bit));
    }
  }

  void forgetOldest() {
    put(new Block(blocks.at(0).key(), Job.UNSET, 0));
  }

  /** A block without bits is dropped. */
  void put(Block block) {
    size += Long.bitCount(block.bits) - Long.bitCount(bitsOf(block.key()));
    if (block.bits == 0) {
      blocks.remove(block.key());
    } else {
      blocks.put(block);
    }
  }

  void describe(EffectSink out) {
    blocks.describe(out);
  }

  private long bitsOf(byte[] blockKey) {
    Block block = blocks.get(blockKey);
    return block == null ? 0 : block.bits;
  }
}
