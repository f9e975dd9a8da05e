package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.types.hyperloglog.DenseRegisters.BITS;
import static dev.millrace.broker.types.hyperloglog.DenseRegisters.MASK;
import static dev.millrace.broker.types.hyperloglog.DenseRegisters.PER_WORD;
import static dev.millrace.broker.types.hyperloglog.DenseRegisters.WORDS;

import dev.millrace.broker.types.StringValue;
import org.jspecify.annotations.Nullable;

/** The highest value of each register among several sketches. */
public final class Union {
  private static final long HIGHEST_BITS = 0x820820820820L;

  /** Eight registers in the low bits of each. */
  final long[] words = new long[WORDS];

  boolean hasDenseInput;
  private boolean hasInput;
  private long @Nullable [] scratch;

  public void add(HyperLogLog sketch) {
    if (sketch.isDense()) {
      addDense(sketch.string());
    } else {
      SparseRegisters.forEachRun(sketch.string(), this::raise);
    }
    hasInput = true;
  }

  public long count() {
    Histogram histogram = new Histogram();
    for (long word : words) {
      histogram.addEight(word);
    }
    return histogram.estimate();
  }

  int get(int index) {
    return (int) (words[wordOf(index)] >>> shiftOf(index)) & MASK;
  }

  /** The first register from {@code from} on that is not zero, or else the count of registers. */
  int endOfZeros(int from) {
    int word = wordOf(from);
    long rest = words[word] & (-1L << shiftOf(from));
    while (rest == 0 && ++word < WORDS) {
      rest = words[word];
    }
    return word * PER_WORD + (rest == 0 ? 0 : Long.numberOfTrailingZeros(rest) / BITS);
  }

  private void raise(int first, int length, int value) {
    for (int i = first; value > 0 && i < first + length; i++) {
      words[wordOf(i)] += (long) Math.max(value - get(i), 0) << shiftOf(i);
    }
  }

  private void addDense(StringValue string) {
    hasDenseInput = true;
    if (!hasInput) {
      DenseRegisters.decode(string, words);
      return;
    }
    if (scratch == null) {
      scratch = new long[WORDS];
    }
    DenseRegisters.decode(string, scratch);
    keepHigher(words, scratch);
  }

  private static int wordOf(int index) {
    return index >>> Integer.numberOfTrailingZeros(PER_WORD);
  }

  private static int shiftOf(int index) {
    return (index & (PER_WORD - 1)) * BITS;
  }

  /** A loop over equal indexes of two arrays, with no branch, becomes vector instructions. */
  private static void keepHigher(long[] target, long[] other) {
    for (int i = 0; i < target.length; i++) {
      long mine = target[i];
      long differing = mine ^ other[i];
      // A register's highest bit decides, and on a tie whether the subtraction borrows it.
      long lowerHolds = (mine | HIGHEST_BITS) - (other[i] & ~HIGHEST_BITS);
      long kept = (lowerHolds ^ ((lowerHolds ^ mine) & differing)) & HIGHEST_BITS;
      target[i] = other[i] ^ (differing & ((kept << 1) - (kept >>> (BITS - 1))));
    }
  }
}
