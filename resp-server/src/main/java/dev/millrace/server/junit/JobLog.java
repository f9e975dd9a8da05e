package dev.millrace.server.junit;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.keyspace.JobAddListener;
import java.util.ArrayList;
import java.util.List;

/**
 * The jobs that were added. It shares their bytes, which never change. A part of the record would
 * let a false assertion pass, so one that overflows cannot be read. Guarded by the engine.
 */
final class JobLog implements JobAddListener {
  private static final long MAX_BYTES = 32 << 20;
  private static final int ENTRY_BYTES = 64;

  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  private record Entry(byte[] queueKey, byte[] packed) {}

  private final List<Entry> entries = new ArrayList<>();
  private long heapBytes;

  @Override
  public Runnable added(byte[] queueKey, byte[] packed) {
    long bytes = ENTRY_BYTES + Bytes.heapBytes(queueKey.length) + Bytes.heapBytes(packed.length);
    boolean fits = heapBytes + bytes <= MAX_BYTES;
    heapBytes += bytes;
    if (fits) {
      entries.add(new Entry(queueKey, packed));
    }
    // A step is undone in reverse order, so this entry is the last by then.
    return () -> {
      heapBytes -= bytes;
      if (fits) {
        entries.remove(entries.size() - 1);
      }
    };
  }

  List<EnqueuedJob> all() {
    if (heapBytes > MAX_BYTES) {
      throw new IllegalStateException(
          "more than 32 MB of jobs were added, which is more than the kit records; call"
              + " clearEnqueued() before the adds that the test looks at");
    }
    return entries.stream().map(each -> new EnqueuedJob(each.queueKey, each.packed)).toList();
  }

  void clear() {
    entries.clear();
    heapBytes = 0;
  }
}
