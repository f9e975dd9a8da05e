package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;

/**
 * Says which job has a deduplication key. A throttle's claim ends at its time. Any other has no
 * time, and ends when its job finishes or is removed.
 */
final class DedupClaim extends DeadlineEntry {
  private static final int OBJECT_BYTES = Heap.objectBytes(96);

  final byte[] jobId;

  DedupClaim(byte[] dedupKey, long untilMillis, byte[] jobId) {
    super(dedupKey, untilMillis);
    this.jobId = jobId;
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + Heap.REFERENCE_BYTES + Fields.heapBytes(jobId);
  }

  /** It is stored as a {@link TakeReceipt} is, with no serial and a list of one id. */
  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(Job.UNSET).putLong(1).putBytes(jobId);
  }

  static DedupClaim read(EffectReader in) {
    TakeReceipt stored = TakeReceipt.read(in);
    if (stored.jobIds.size() != 1) {
      throw new IllegalArgumentException("it has an impossible deduplication key");
    }
    return new DedupClaim(stored.key(), stored.dueAtMillis, stored.jobIds.get(0));
  }
}
