package dev.millrace.cluster.raft;

import dev.millrace.broker.internal.config.HeapShares;

/** The sizes of a node's buffers for replication and the bus. They shrink with a small heap. */
public final class NodeBuffers {
  private static final long UNIT_BYTES = Math.max(1 << 20, HeapShares.WHOLE.heapBytes() / 256);

  /** Ratis keeps a log's open segment in the heap, and two closed ones. */
  static final long SEGMENT_BYTES = atMost(8 << 20, 1);

  /** With more than this awaiting a majority, a leader holds its writers back. */
  public static final long UNCOMMITTED_BYTES = atMost(16 << 20, 1);

  /** With more than this awaiting a majority, a leader refuses writes. */
  public static final long MAX_UNCOMMITTED_BYTES = 4 * UNCOMMITTED_BYTES;

  /** The most that one replica's log takes of its part of the heap. */
  public static final long LOG_BYTES = 3 * SEGMENT_BYTES + MAX_UNCOMMITTED_BYTES;

  private NodeBuffers() {}

  /**
   * The wanted size, or {@code units} 256ths of the heap if that is less. A unit is at least 1 MB.
   */
  public static long atMost(long wantedBytes, int units) {
    return Math.min(wantedBytes, units * UNIT_BYTES);
  }
}
