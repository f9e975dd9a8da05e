package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The lease of a delivery that timed out or was cancelled, keyed by its token. Its handler may
 * still be running, so it counts against the concurrency of its queue and its group until the
 * holder lets go or the lease ends. It is kept apart from the job, which may be retried, trimmed or
 * removed meanwhile.
 */
final class RevokedLease extends DeadlineEntry {
  private static final int OBJECT_BYTES = Heap.objectBytes(72);

  final byte[] jobId;
  final byte @Nullable [] group;
  final long leaseMillis;

  /** See {@link Job#excusedUntilMillis}. */
  final long excusedUntilMillis;

  private RevokedLease(
      byte[] key,
      long untilMillis,
      byte[] jobId,
      byte @Nullable [] group,
      long leaseMillis,
      long excusedUntilMillis) {
    super(key, untilMillis);
    this.jobId = jobId;
    this.group = group;
    this.leaseMillis = leaseMillis;
    this.excusedUntilMillis = excusedUntilMillis;
  }

  static RevokedLease of(Job active, long untilMillis) {
    return new RevokedLease(
        keyOf(active.token),
        untilMillis,
        active.key(),
        active.options.group,
        active.leaseMillis,
        active.excusedUntilMillis);
  }

  static byte[] keyOf(long token) {
    return Longs.format(token);
  }

  RevokedLease until(long untilMillis, long newExcusedUntilMillis) {
    return new RevokedLease(key(), untilMillis, jobId, group, leaseMillis, newExcusedUntilMillis);
  }

  /** Whether this is what remains of the job's latest delivery. */
  boolean isOf(Job job) {
    return Arrays.equals(key(), keyOf(job.endedToken))
        && Arrays.equals(jobId, job.key())
        && Arrays.equals(group, job.options.group);
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES
        + Fields.heapBytes(key())
        + Fields.heapBytes(jobId)
        + Fields.heapBytes(group);
  }

  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putBytes(jobId);
    Fields.putOptional(out, group);
    out.putLong(leaseMillis);
  }

  static RevokedLease read(EffectReader in) {
    return new RevokedLease(
        in.getBytes(),
        in.getLong(),
        in.getBytes(),
        Fields.getOptional(in),
        in.getLong(),
        Job.UNSET);
  }
}
