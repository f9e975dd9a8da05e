package dev.millrace.cluster.replication;

import java.util.ArrayDeque;
import java.util.Queue;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;

/**
 * The entries that a leader has yet to send. It packs many small records into one entry, and cuts a
 * large record into several. The newest entry is always open for more records. Its owner's lock
 * guards it.
 */
final class PendingEntries {
  /**
   * This is far below what Ratis allows, because a follower that takes long over one entry seems to
   * be gone.
   */
  static final int ENTRY_BYTES = 128 << 10;

  private static final int FIRST_BUFFER_BYTES = 4096;

  private final long term;
  private final long epoch;
  private final Queue<ShardLogEntry> closed = new ArrayDeque<>();
  private final ByteString.Output open = ByteString.newOutput(FIRST_BUFFER_BYTES);
  private volatile long openSequence;

  PendingEntries(long term, long epoch) {
    this.term = term;
    this.epoch = epoch;
    close(false);
  }

  /** Any thread may call, without the lock. */
  long openSequence() {
    return openSequence;
  }

  /** Returns the sequence of the entry in which the record ends. */
  long add(byte[] record, int length) {
    if (hasOpenEffects() && length > ENTRY_BYTES - open.size()) {
      close(false);
    }
    int offset = 0;
    for (; length - offset > ENTRY_BYTES; offset += ENTRY_BYTES) {
      open.write(record, offset, ENTRY_BYTES);
      close(true);
    }
    open.write(record, offset, length - offset);
    return openSequence;
  }

  /** Ends the open entry, even an empty one, and returns its sequence. */
  long closeOpen() {
    return close(false);
  }

  boolean hasOpenEffects() {
    return open.size() > 0;
  }

  boolean hasClosed() {
    return !closed.isEmpty();
  }

  /** Removes the oldest entry, closing it first if it is the open one. */
  ShardLogEntry take() {
    if (closed.isEmpty()) {
      close(false);
    }
    return closed.remove();
  }

  private long close(boolean continued) {
    long sequence = openSequence;
    closed.add(new ShardLogEntry(new Stamp(term, epoch, sequence), continued, open.toByteString()));
    open.reset();
    openSequence = sequence + 1;
    return sequence;
  }
}
