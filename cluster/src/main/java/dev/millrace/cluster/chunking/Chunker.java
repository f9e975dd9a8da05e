package dev.millrace.cluster.chunking;

import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * A queue of byte strings, which it cuts or joins into chunks for a {@link Reassembler}. Not
 * thread-safe.
 */
public final class Chunker {
  /** A chunk is at most a few bytes larger than this. */
  public static final int CHUNK_BYTES = 1 << 20;

  private final Queue<byte[]> items = new ArrayDeque<>();

  /** How many bytes of the first item have been put in chunks. */
  private int offset;

  private long waitingBytes;

  /** The item must not change afterwards. */
  public void add(byte[] item) {
    items.add(item);
    waitingBytes += item.length;
  }

  public boolean isEmpty() {
    return items.isEmpty();
  }

  public long waitingBytes() {
    return waitingBytes;
  }

  /** Fills a chunk with pieces. Each has its item's length, its own offset there, and its bytes. */
  public byte[] nextChunk() {
    EffectWriter chunk = new EffectWriter();
    while (!items.isEmpty() && chunk.length() < CHUNK_BYTES) {
      byte[] item = items.element();
      int count = Math.min(item.length - offset, CHUNK_BYTES - chunk.length());
      chunk.putLong(item.length).putLong(offset).putBytes(item, offset, count);
      waitingBytes -= count;
      offset += count;
      if (offset == item.length) {
        items.remove();
        offset = 0;
      }
    }
    return chunk.toBytes();
  }

  /** Drops the waiting items, and counts them. */
  public int clear() {
    int dropped = items.size();
    items.clear();
    offset = 0;
    waitingBytes = 0;
    return dropped;
  }
}
