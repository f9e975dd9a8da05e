package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.types.hyperloglog.HyperLogLog.REGISTERS;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.RUN_BITS;

/**
 * How many registers hold each value, and the count that follows by the improved estimator in Otmar
 * Ertl's "New cardinality estimation algorithms for HyperLogLog sketches" (2017).
 */
final class Histogram {
  private static final int VALUES = 64;
  private static final int LANES = DenseRegisters.PER_WORD;
  private static final double ALPHA = 0.5 / Math.log(2);

  /** Neighbouring registers are often equal, and would each wait for one counter. */
  private final int[] counts = new int[VALUES * LANES];

  void add(int value, int registers) {
    counts[value] += registers;
  }

  /** Adds the registers of a word. */
  void addEight(long registers) {
    if (registers == 0) {
      add(0, LANES);
      return;
    }
    for (int lane = 0; lane < LANES; lane++) {
      counts[lane * VALUES + ((int) (registers >>> (lane * DenseRegisters.BITS)) & (VALUES - 1))]++;
    }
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
