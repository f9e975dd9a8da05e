package dev.millrace.cluster.raft;

import dev.millrace.broker.internal.config.HeapShares;

/** The sizes of a node's buffers for replication and the bus. They shrink with a small heap. */
public final class NodeBuffers {
  private static final long UNIT_BYTES = Math.max(1 << 20, HeapShares.WHOLE.heapBytes() / 256);

  /** Ratis keeps a log's open segment in the heap, and two closed ones. */
  static final long SEGMENT_BYTES = atMost(8 << 20, 1);

  /** With more than this awaiting a majority, a leader holds its writers back. */
  static final long BACKLOG_BYTES = atMost(16 << 20, 1);

  /** With more than this awaiting a majority, a leader refuses writes. */
  static final long MAX_BACKLOG_BYTES = 4 * BACKLOG_BYTES;

  /** The most that one replica's log takes of its part of the heap. */
  static final long LOG_BYTES = 3 * SEGMENT_BYTES + MAX_BACKLOG_BYTES;

  private NodeBuffers() {}

  /** The wanted size, or so many 256ths of the heap if that is less. Each is at least 1 MB. */
  public static long atMost(long wantedBytes, int units) {
    return Math.min(wantedBytes, units * UNIT_BYTES);
  }
}
