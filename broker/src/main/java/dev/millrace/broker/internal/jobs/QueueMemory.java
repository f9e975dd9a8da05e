package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.types.Value;

/** Estimates the heap that a queue takes, in constant time. */
final class QueueMemory {
  /** What the structures of an empty queue take. */
  private static final int FIXED_BYTES = Heap.objectBytes(4100);

  private QueueMemory() {}

  /** See {@link Value#heapBytes}. */
  static long heapBytes(JobQueue queue) {
    return FIXED_BYTES
        + queue.store.heapBytes()
        + queue.events.records.heapBytes()
        + queue.claims.heapBytes()
        + queue.halts.heapBytes()
        + queue.receipts.heapBytes()
        + queue.producers.heapBytes()
        + queue.schedules.heapBytes()
        + (queue.isSharded()
            ? queue.partitions().size() * Bytes.heapBytes(queue.partitions().get(0).length)
            : 0);
  }

  /** See {@link Value#copyableBytes}. */
  static long copyableBytes(JobQueue queue) {
    return FIXED_BYTES
        + queue.store.copyableBytes()
        + queue.claims.copyableBytes()
        + queue.halts.copyableBytes()
        + queue.receipts.copyableBytes()
        + queue.producers.copyableBytes()
        + queue.schedules.copyableBytes();
  }
}
