package dev.millrace.broker.internal.block;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Keeps the blocks of one broker. A block is safe from a crash only once a snapshot names it; until
 * then the journal holds its data. Any thread may call, unless a method says otherwise.
 */
public interface BlockStore {
  /** A good size for a block of many small things: cheap to read whole, and worth its handle. */
  int TYPICAL_BYTES = 64 << 10;

  /**
   * Takes a copy of some bytes. It never fails: what cannot be written yet stays in memory. It
   * waits only while the store {@linkplain #isCongested is congested}. Only the engine's holder may
   * call.
   */
  BlockAddress append(byte[] bytes, int offset, int length);

  /** As {@link #append}, for a block that is these arrays in a row. It need not join them. */
  default BlockAddress append(byte[]... pieces) {
    ByteBuffer joined =
        ByteBuffer.allocate(Arrays.stream(pieces).mapToInt(piece -> piece.length).sum());
    Arrays.stream(pieces).forEach(joined::put);
    return append(joined.array(), 0, joined.capacity());
  }

  /** As {@link #append}, for the first bytes of an array, and gives a handle. */
  default Block write(byte[] bytes, int length) {
    return new Block(this, append(bytes, 0, length));
  }

  /** As {@link Block#read}. */
  byte[] read(BlockAddress address);

  /** As {@link Block#readAhead}. It never waits. */
  void readAhead(BlockAddress address);

  /**
   * Notes that the snapshot which is being loaded names this block.
   *
   * @throws DamagedBlockException if its file is missing or too short
   */
  void adopt(BlockAddress address);

  /** Keeps every present block readable until the returned action runs, which it must once. */
  Runnable pin();

  /** Whether the disk is so far behind that another {@link #append} would wait. */
  boolean isCongested();

  /** Whether writing fails at present, so that moving more data here would free no heap. */
  boolean isFailing();

  /** False while further blocks would take the disk space that is kept for consumers. */
  default boolean hasRoom() {
    return true;
  }

  /** The heap that its buffers take now. */
  long heapBytes();

  /** The size of its files, with the blocks that nothing needs any more. */
  long fileBytes();
}
