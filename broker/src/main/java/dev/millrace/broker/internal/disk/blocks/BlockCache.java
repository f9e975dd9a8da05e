package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.thread.Daemons;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the blocks that were read last, and reads ahead on a thread of its own. Any thread may
 * call.
 */
final class BlockCache {
  /** A smaller block is read again as quickly as it is found here. */
  private static final int MIN_BLOCK_BYTES = 4 << 10;

  private static final int MAX_WANTED_BLOCKS = 256;

  private final BlockReader reader;
  private final long capacityBytes;

  // The monitor guards all that follows.
  private final LinkedHashMap<BlockAddress, byte[]> blocks = new LinkedHashMap<>(16, 0.75f, true);
  private final LinkedHashSet<BlockAddress> wanted = new LinkedHashSet<>();
  private @Nullable Thread thread;
  private boolean closed;
  private volatile long heapBytes;

  BlockCache(BlockReader reader, long capacityBytes) {
    this.reader = reader;
    this.capacityBytes = capacityBytes;
  }

  byte[] read(BlockAddress address) {
    if (!isWorthKeeping(address)) {
      return reader.read(address);
    }
    synchronized (this) {
      byte[] kept = blocks.get(address);
      if (kept != null) {
        return kept;
      }
      wanted.remove(address);
    }
    byte[] bytes = reader.read(address);
    keep(address, bytes);
    return bytes;
  }

  synchronized void readAhead(BlockAddress address) {
    if (closed
        || address.length() > capacityBytes
        || wanted.size() >= MAX_WANTED_BLOCKS
        || blocks.get(address) != null
        || !wanted.add(address)) {
      return;
    }
    if (thread == null) {
      thread = Daemons.create("millrace-blocks-reader", this::readUntilClosed);
      thread.start();
    }
    notifyAll();
  }

  long heapBytes() {
    return heapBytes;
  }

  synchronized void clear() {
    blocks.clear();
    heapBytes = 0;
  }

  void close() {
    Thread running;
    synchronized (this) {
      closed = true;
      running = thread;
      notifyAll();
    }
    if (running != null) {
      Daemons.awaitEnd(running);
    }
  }

  private boolean isWorthKeeping(BlockAddress address) {
    return address.length() >= MIN_BLOCK_BYTES && address.length() <= capacityBytes / 2;
  }

  private synchronized void keep(BlockAddress address, byte[] bytes) {
    if (blocks.put(address, bytes) == null) {
      heapBytes += bytes.length;
    }
    for (Iterator<byte[]> oldest = blocks.values().iterator(); heapBytes > capacityBytes; ) {
      heapBytes -= oldest.next().length;
      oldest.remove();
    }
  }

  private void readUntilClosed() {
    for (BlockAddress next = nextWanted(); next != null; next = nextWanted()) {
      try {
        read(next);
      } catch (DamagedBlockException | OutOfMemoryError ignored) {
        // The command that needs the block meets this itself, and reports it.
      }
    }
  }

  private synchronized @Nullable BlockAddress nextWanted() {
    while (wanted.isEmpty() && !closed) {
      try {
        wait();
      } catch (InterruptedException ignored) {
        // Only closing ends this thread.
      }
    }
    if (closed) {
      return null;
    }
    BlockAddress next = wanted.iterator().next();
    wanted.remove(next);
    return next;
  }
}
