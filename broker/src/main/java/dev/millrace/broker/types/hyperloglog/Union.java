package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.types.hyperloglog.HyperLogLog.HEADER_BYTES;

import dev.millrace.broker.types.StringValue;

/** The highest value of each register among several sketches. */
public final class Union {
  /** In the dense encoding. */
  final byte[] registers = new byte[DenseRegisters.BYTES];

  boolean hasDenseInput;
  private boolean hasInput;

  public void add(HyperLogLog sketch) {
    StringValue string = sketch.string();
    int start = string.offset() + HEADER_BYTES;
    if (!sketch.isDense()) {
      SparseRegisters.forEachRun(string, this::raise);
    } else if (hasInput) {
      DenseRegisters.keepHigher(registers, string.array(), start);
    } else {
      System.arraycopy(string.array(), start, registers, 0, registers.length);
    }
    hasDenseInput |= sketch.isDense();
    hasInput = true;
  }

  public long count() {
    return Histogram.ofDense(registers, 0).estimate();
  }

  int get(int index) {
    return DenseRegisters.get(registers, 0, index);
  }

  int endOfZeros(int from) {
    return DenseRegisters.endOfZeros(registers, from);
  }

  private void raise(int first, int length, int value) {
    for (int i = first; value > 0 && i < first + length; i++) {
      DenseRegisters.raise(registers, i, value);
    }
  }
}
