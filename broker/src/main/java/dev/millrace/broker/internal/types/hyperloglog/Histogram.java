package dev.millrace.broker.internal.types.hyperloglog;

import static dev.millrace.broker.internal.types.hyperloglog.DenseRegisters.BITS;
import static dev.millrace.broker.internal.types.hyperloglog.DenseRegisters.FIRST_WORD;
import static dev.millrace.broker.internal.types.hyperloglog.DenseRegisters.LAST_WORD;
import static dev.millrace.broker.internal.types.hyperloglog.DenseRegisters.MASK;
import static dev.millrace.broker.internal.types.hyperloglog.DenseRegisters.WORD_STEP;
import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.REGISTERS;
import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.RUN_BITS;

/**
 * How many registers hold each value, and the count that follows by the improved estimator in Otmar
 * Ertl's "New cardinality estimation algorithms for HyperLogLog sketches" (2017).
 */
final class Histogram {
  private static final int VALUES = 64;
  private static final int LANES = DenseRegisters.PER_WORD;
  private static final double ALPHA = 0.5 / Math.log(2);

  /** Neighbouring registers are often equal, and would each wait for one counter. */
  private final int[] counts;

  Histogram() {
    this(new int[VALUES * LANES]);
  }

  private Histogram(int[] counts) {
    this.counts = counts;
  }

  static Histogram ofDense(byte[] bytes, int start) {
    // Made here, so that the JIT knows its length and checks no index.
    int[] counts = new int[VALUES * LANES];
    for (int at = FIRST_WORD; at <= LAST_WORD; at += WORD_STEP) {
      countEight(counts, DenseRegisters.eightAt(bytes, start + at));
    }
    return new Histogram(counts);
  }

  void add(int value, int registers) {
    counts[value] += registers;
  }

  private static void countEight(int[] counts, long word) {
    if (word == 0) {
      counts[0] += LANES;
    } else {
      countFour(counts, 0, (int) word);
      countFour(counts, 4 * VALUES, (int) (word >>> (4 * BITS)));
    }
  }

  private static void countFour(int[] counts, int first, int group) {
    counts[first + (group & MASK)]++;
    counts[first + VALUES + (group >> BITS & MASK)]++;
    counts[first + 2 * VALUES + (group >> (2 * BITS) & MASK)]++;
    counts[first + 3 * VALUES + (group >> (3 * BITS) & MASK)]++;
  }

  long estimate() {
    double registers = REGISTERS;
    double sum = registers * tau((registers - countOf(RUN_BITS + 1)) / registers);
    for (int value = RUN_BITS; value > 0; value--) {
      sum = (sum + countOf(value)) / 2;
    }
    sum += registers * sigma(countOf(0) / registers);
    return Math.round(ALPHA * registers * registers / sum);
  }

  private int countOf(int value) {
    int count = 0;
    for (int lane = 0; lane < LANES; lane++) {
      count += counts[lane * VALUES + value];
    }
    return count;
  }

  /** Corrects for the share of registers that are still zero. */
  private static double sigma(double share) {
    if (share == 1) {
      return Double.POSITIVE_INFINITY;
    }
    double sum = share;
    double power = share;
    for (double weight = 1, previous = Double.NaN; sum != previous; weight *= 2) {
      previous = sum;
      power *= power;
      sum += power * weight;
    }
    return sum;
  }

  /** Corrects for saturated registers, given the share of the others. */
  private static double tau(double share) {
    if (share == 0 || share == 1) {
      return 0;
    }
    double sum = 1 - share;
    double root = share;
    for (double weight = 0.5, previous = Double.NaN; sum != previous; weight /= 2) {
      previous = sum;
      root = Math.sqrt(root);
      sum -= (1 - root) * (1 - root) * weight;
    }
    return sum / 3;
  }
}
