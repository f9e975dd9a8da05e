package dev.millrace.cluster.move;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.cluster.chunking.Chunker;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The changes to moving keys that wait to be sent, in order. Copying a backlog takes minutes, so
 * all but the first of them wait on disk if they can. For one thread.
 */
final class ChangeSpool implements AutoCloseable {
  private final @Nullable BlockStore store;
  private final long keptBytes;
  private final Runnable unpin;

  /** Each is an array or a block. */
  private final Queue<Object> records = new ArrayDeque<>();

  private long bytes;
  private long heapBytes;

  /** About {@code keptBytes} stay in the heap, or all of them if there is no store. */
  ChangeSpool(@Nullable BlockStore store, long keptBytes) {
    this.keptBytes = Math.min(keptBytes, Chunker.CHUNK_BYTES);
    this.store = store;
    // No snapshot names these blocks, so only the pin keeps them.
    unpin = store == null ? () -> {} : store.pin();
  }

  /** The engine is held. */
  void add(byte[] record) {
    bytes += record.length;
    if (heapBytes + record.length > keptBytes
        && store != null
        && store.hasRoom()
        && !store.isFailing()) {
      records.add(store.write(record, record.length));
    } else {
      records.add(record);
      heapBytes += record.length;
    }
  }

  byte[] remove() {
    Object first = records.remove();
    byte[] record = first instanceof Block block ? block.read() : (byte[]) first;
    bytes -= record.length;
    heapBytes -= first instanceof Block ? 0 : record.length;
    return record;
  }

  int size() {
    return records.size();
  }

  long bytes() {
    return bytes;
  }

  long heapBytes() {
    return heapBytes;
  }

  @Override
  public void close() {
    unpin.run();
  }
}
