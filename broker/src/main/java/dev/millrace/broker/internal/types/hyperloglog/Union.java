package dev.millrace.broker.internal.types.hyperloglog;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.types.StringValue;

/** The highest value of each register among several sketches. */
public final class Union {
  boolean hasDenseInput;

  /** A dense string whose header means nothing, or nothing while all registers are zero. */
  private byte[] bytes = Bytes.EMPTY;

  public void add(HyperLogLog sketch) {
    StringValue string = sketch.string();
    if (!sketch.isDense()) {
      SparseRegisters.raiseAll(string, denseString());
    } else if (bytes.length == 0) {
      bytes = string.toBytes();
    } else {
      DenseRegisters.keepHigher(bytes, string.array(), string.offset());
    }
    hasDenseInput |= sketch.isDense();
  }

  public long count() {
    return Histogram.ofDense(denseString(), 0).estimate();
  }

  byte[] denseString() {
    if (bytes.length == 0) {
      bytes = new byte[DenseRegisters.STRING_BYTES];
    }
    return bytes;
  }

  int get(int index) {
    return DenseRegisters.get(denseString(), index);
  }

  int endOfZeros(int from) {
    return DenseRegisters.endOfZeros(denseString(), from);
  }
}
