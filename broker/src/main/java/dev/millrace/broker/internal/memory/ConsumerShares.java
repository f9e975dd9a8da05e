package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.bytes.ByteHash;
import java.time.Duration;

/**
 * Divides the upper half of the reserve among the queues, while the data reaches into it.
 *
 * <p>A queue's consumers must leave as much free as they have taken. So one whose jobs only grow,
 * as when they all fail, cannot stop the others from draining. Such a queue must not stay stopped
 * once its jobs would succeed. So it is allowed one small step, a probe, now and then, and may use
 * again what it frees.
 */
final class ConsumerShares {
  private static final int BUCKETS = 1024;

  /** A step must leave room for this many like it, so smaller ones go on for longer. */
  private static final int MARGIN_STEPS = 16;

  /**
   * This last fraction of the reserve is kept for the queues that have taken little: there, what a
   * queue has taken counts {@link #LAST_PART_WEIGHT} times.
   */
  private static final int LAST_PART_FRACTION = 16;

  private static final int LAST_PART_WEIGHT = 64;
  private static final long MAX_FREED_BYTES = 64 << 10;
  private static final long MAX_PROBE_BYTES = 4 << 10;

  /** Probes are spaced so that they would take this long to use up the whole reserve. */
  private static final long PROBING_NANOS = Duration.ofDays(3).toNanos();

  // Both are indexed by the hash of a queue's key.
  private final long[] takenBytes = new long[BUCKETS];
  private final long[] freedBytes = new long[BUCKETS];

  private long nextProbeNanos = Long.MIN_VALUE;

  /**
   * Says whether a step on a queue may stay, and if so counts it.
   *
   * @param roomBytes what the step has left below the ceiling
   */
  boolean admit(byte[] key, long growth, long roomBytes, long reserveBytes, long nowNanos) {
    int bucket = ByteHash.of(0, key, 0, key.length) & (BUCKETS - 1);
    long lastPartBytes = reserveBytes / LAST_PART_FRACTION;
    long taken = takenBytes[bucket];
    long neededBytes =
        Math.max(taken, Math.min(LAST_PART_WEIGHT * taken, lastPartBytes))
            + Math.min(MARGIN_STEPS * growth, reserveBytes / 8);
    boolean fits =
        growth <= 0 || neededBytes <= roomBytes || (growth <= freedBytes[bucket] && roomBytes >= 0);
    if (!fits) {
      if (growth > MAX_PROBE_BYTES || roomBytes < lastPartBytes / 2 || nowNanos < nextProbeNanos) {
        return false;
      }
      nextProbeNanos = nowNanos + PROBING_NANOS / reserveBytes * growth;
    }
    takenBytes[bucket] = Math.max(0, taken + growth);
    freedBytes[bucket] = Math.max(0, Math.min(freedBytes[bucket] - growth, MAX_FREED_BYTES));
    return true;
  }
}
