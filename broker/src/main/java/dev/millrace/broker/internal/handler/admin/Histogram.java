package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.SortedMap;
import java.util.TreeMap;

/** Counts durations in buckets that are at most a sixteenth as wide as their values. */
final class Histogram {
  private static final int PRECISION_BITS = 4;
  private static final int BUCKETS_PER_DOUBLING = 1 << PRECISION_BITS;
  private static final long MAX_NANOS = 1L << 40;

  private final long[] counts = new long[bucketOf(MAX_NANOS) + 1];
  private long total;

  void add(long nanos, int weight) {
    counts[bucketOf(Math.min(nanos, MAX_NANOS))] += weight;
    total += weight;
  }

  long total() {
    return total;
  }

  /** A duration that this share of the calls did not exceed. There must be at least one call. */
  long percentileNanos(double percent) {
    long remaining = Math.max(1, Math.min(total, (long) Math.ceil(total * percent / 100)));
    int bucket = 0;
    while (remaining > counts[bucket]) {
      remaining -= counts[bucket++];
    }
    return highestIn(bucket);
  }

  /** For powers of two, in microseconds, how many calls took no longer. */
  SortedMap<Long, Long> cumulativeByMicros() {
    SortedMap<Long, Long> cumulative = new TreeMap<>();
    long sum = 0;
    long micros = 1;
    for (int bucket = 0; bucket < counts.length; bucket++) {
      while (MICROSECONDS.toNanos(micros) < highestIn(bucket)) {
        micros *= 2;
      }
      if (counts[bucket] > 0) {
        sum += counts[bucket];
        cumulative.put(micros, sum);
      }
    }
    return cumulative;
  }

  private static int bucketOf(long nanos) {
    int shift = Math.max(0, Long.SIZE - 1 - PRECISION_BITS - Long.numberOfLeadingZeros(nanos));
    return shift * BUCKETS_PER_DOUBLING + (int) (nanos >> shift);
  }

  private static long highestIn(int bucket) {
    int shift = Math.max(0, bucket / BUCKETS_PER_DOUBLING - 1);
    return ((bucket - (long) shift * BUCKETS_PER_DOUBLING + 1) << shift) - 1;
  }
}
