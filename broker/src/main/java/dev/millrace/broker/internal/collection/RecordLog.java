package dev.millrace.broker.internal.collection;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Small records, numbered from 1, that are added at one end and dropped at the other. They lie in
 * chunks of bytes, so a busy queue's history gives the collector next to nothing to trace. A chunk
 * is only ever appended to, and each side of a fork copies the last one first.
 */
public final class RecordLog {
  private static final int CHUNK_RECORDS = 128;
  private static final int CHUNK_BYTES = 16 * 1024;
  private static final int SMALL_SPARE_BYTES = 512;

  private static final int CHUNK_OVERHEAD_BYTES =
      Heap.objectBytes(96) + (CHUNK_RECORDS + 5) * Integer.BYTES;

  private static final class Chunk {
    long firstId;
    final EffectWriter bytes = new EffectWriter();

    /** Where each record starts, and then where the last one ends. */
    final int[] offsets = new int[CHUNK_RECORDS + 1];

    int count;

    boolean isFull() {
      return count == CHUNK_RECORDS || bytes.length() >= CHUNK_BYTES;
    }

    Chunk copy() {
      Chunk copy = new Chunk();
      copy.firstId = firstId;
      copy.count = count;
      copy.bytes.putEffects(bytes.buffer(), 0, bytes.length());
      System.arraycopy(offsets, 0, copy.offsets, 0, count + 1);
      return copy;
    }

    long heapBytes() {
      return CHUNK_OVERHEAD_BYTES + Bytes.heapBytes(bytes.buffer().length);
    }
  }

  private final RankedTree<Chunk> chunks;
  private @Nullable Chunk open;

  /** A dropped chunk that no fork can see, to be filled again. */
  private @Nullable Chunk spare;

  private long lastSharedId;
  private long lastId;
  private long droppedId;
  private long bytes;

  /** The heap of the chunks that are no longer appended to. */
  private long closedBytes;

  public RecordLog() {
    chunks = new RankedTree<>(Comparator.comparingLong(chunk -> chunk.firstId));
  }

  /** Forks the original. */
  public RecordLog(RecordLog original) {
    original.close();
    original.lastSharedId = original.lastId;
    lastSharedId = original.lastId;
    chunks = original.chunks.fork();
    lastId = original.lastId;
    droppedId = original.droppedId;
    bytes = original.bytes;
    closedBytes = original.closedBytes;
  }

  public long lastId() {
    return lastId;
  }

  /** The id of the last record that is no longer kept, or 0. */
  public long droppedId() {
    return droppedId;
  }

  public int size() {
    return (int) (lastId - droppedId);
  }

  /** The length of the kept records. */
  public long bytes() {
    return bytes;
  }

  public long heapBytes() {
    return droppableBytes() + (spare == null ? 0 : spare.heapBytes());
  }

  /** What dropping every record would free. */
  public long droppableBytes() {
    return closedBytes + (open == null ? 0 : open.heapBytes());
  }

  /** Makes an empty log go on after this id. */
  public void startAfter(long id) {
    lastId = id;
    droppedId = id;
  }

  /** Where the next record's fields go. Call {@link #commit} after them. */
  public EffectWriter begin() {
    Chunk last = open == null ? chunks.last() : open;
    if (open == null && last != null && !last.isFull()) {
      // A full broker forks for every step, which would otherwise leave a chunk for each.
      chunks.removeAt(chunks.size() - 1);
      closedBytes -= last.heapBytes();
      open = last.copy();
      chunks.add(open.firstId, open);
    } else if (open == null || open.isFull()) {
      close();
      open = spare == null ? new Chunk() : spare;
      spare = null;
      open.firstId = lastId + 1;
      open.count = 0;
      open.bytes.truncate(0);
      chunks.add(open.firstId, open);
    }
    return open.bytes;
  }

  public void commit() {
    Chunk chunk = requireNonNull(open);
    bytes += chunk.bytes.length() - chunk.offsets[chunk.count];
    chunk.offsets[++chunk.count] = chunk.bytes.length();
    lastId++;
  }

  /** The fields of a kept record. */
  public EffectReader read(long id) {
    Chunk chunk =
        id == droppedId + 1
            ? requireNonNull(chunks.first())
            : chunks.get(chunks.countBelow(id + 1) - 1);
    int index = (int) (id - chunk.firstId);
    return new EffectReader(chunk.bytes.buffer(), chunk.offsets[index], chunk.offsets[index + 1]);
  }

  public void dropFirst() {
    Chunk chunk = requireNonNull(chunks.first());
    int index = (int) (++droppedId - chunk.firstId);
    bytes -= chunk.offsets[index + 1] - chunk.offsets[index];
    if (index + 1 == chunk.count) {
      chunks.removeAt(0);
      if (chunks.isEmpty()) {
        close();
      }
      closedBytes -= chunk.heapBytes();
      // An empty log keeps only a small one, since it may stay empty for long.
      int spareBytes = chunks.isEmpty() ? SMALL_SPARE_BYTES : CHUNK_BYTES * 2;
      spare = null;
      if (chunk.firstId > lastSharedId && chunk.bytes.buffer().length <= spareBytes) {
        spare = chunk;
      }
    }
  }

  private void close() {
    if (open != null) {
      closedBytes += open.heapBytes();
      open = null;
    }
  }

  /** Dropping records up to this one frees memory. The log must not be empty. */
  public long lastIdOfFirstChunk() {
    Chunk chunk = requireNonNull(chunks.first());
    return chunk.firstId + chunk.count - 1;
  }
}
