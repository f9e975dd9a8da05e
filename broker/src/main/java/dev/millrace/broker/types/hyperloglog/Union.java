package dev.millrace.broker.types.hyperloglog;

/** The highest value of each register among several sketches. */
public final class Union {
  final byte[] registers = new byte[HyperLogLog.REGISTERS];
  boolean hasDenseInput;

  public void add(HyperLogLog sketch) {
    sketch.mergeInto(registers);
    hasDenseInput |= sketch.isDense();
  }

  public long count() {
    return Histogram.of(registers).estimate();
  }
}
