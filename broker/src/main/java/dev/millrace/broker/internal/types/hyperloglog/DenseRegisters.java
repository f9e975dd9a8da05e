package dev.millrace.broker.internal.types.hyperloglog;

import static dev.millrace.broker.internal.bytes.Bytes.LONGS;
import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.internal.types.StringValue;

/**
 * Registers of six bits, lowest bits first. An array here holds a sketch's whole string, from
 * {@code start} on if that is given.
 */
final class DenseRegisters {
  static final int BITS = 6;
  static final int MASK = (1 << BITS) - 1;
  static final int STRING_BYTES = HEADER_BYTES + REGISTERS * BITS / Byte.SIZE;

  // A word is the eight bytes that end with eight registers, so the first begins in the header.
  static final int PER_WORD = 8;
  static final int WORD_STEP = PER_WORD * BITS / Byte.SIZE;
  static final int FIRST_WORD = HEADER_BYTES + WORD_STEP - Long.BYTES;
  static final int LAST_WORD = STRING_BYTES - Long.BYTES;

  private static final int FOREIGN_BITS = Long.SIZE - PER_WORD * BITS;
  private static final long HIGHEST_BITS = 0x820820820820L << FOREIGN_BITS;

  private DenseRegisters() {}

  /** Raises a register to a value, and says whether it was lower. */
  static boolean raise(StringValue string, int index, int value) {
    int pair = pairOf(string.array(), string.offset(), index);
    int raised = raised(pair, index, value);
    if (raised != pair) {
      string.writeAt(pairAt(index), new byte[] {(byte) raised, (byte) (raised >> Byte.SIZE)});
    }
    return raised != pair;
  }

  static void raise(byte[] bytes, int index, int value) {
    int raised = raised(pairOf(bytes, 0, index), index, value);
    bytes[pairAt(index)] = (byte) raised;
    bytes[pairAt(index) + 1] = (byte) (raised >> Byte.SIZE);
  }

  static int get(byte[] bytes, int index) {
    return pairOf(bytes, 0, index) >> shiftOf(index) & MASK;
  }

  /** The registers of the word at a position, in the low bits. */
  static long eightAt(byte[] bytes, int position) {
    return (long) LONGS.get(bytes, position) >>> FOREIGN_BITS;
  }

  /** The first register from {@code from} on that is not zero, or else the count of registers. */
  static int endOfZeros(byte[] bytes, int from) {
    for (int index = from; index < REGISTERS; index = (index | (PER_WORD - 1)) + 1) {
      long word = eightAt(bytes, FIRST_WORD + index / PER_WORD * WORD_STEP);
      long rest = word >>> (index % PER_WORD * BITS);
      if (rest != 0) {
        return index + Long.numberOfTrailingZeros(rest) / BITS;
      }
    }
    return REGISTERS;
  }

  /** Raises each register to that of another sketch, and spoils the header. */
  static void keepHigher(byte[] bytes, byte[] other, int start) {
    long mine = (long) LONGS.get(bytes, LAST_WORD);
    for (int at = LAST_WORD; at >= FIRST_WORD; at -= WORD_STEP) {
      // Each store spills into the word below, which is therefore read first.
      long below = (long) LONGS.get(bytes, at - WORD_STEP);
      LONGS.set(bytes, at, higher(mine, (long) LONGS.get(other, start + at)));
      mine = below;
    }
  }

  /** A borrow by the foreign bits can only decide between two registers that are equal. */
  private static long higher(long mine, long other) {
    long differing = mine ^ other;
    // A register's highest bit decides, and on a tie whether the subtraction borrows it.
    long lowerHolds = (mine | HIGHEST_BITS) - (other & ~HIGHEST_BITS);
    long kept = (lowerHolds ^ ((lowerHolds ^ mine) & differing)) & HIGHEST_BITS;
    return other ^ (differing & ((kept << 1) - (kept >>> (BITS - 1))));
  }

  private static int raised(int pair, int index, int value) {
    int shift = shiftOf(index);
    return pair + (Math.max(value - (pair >> shift & MASK), 0) << shift);
  }

  private static int pairOf(byte[] bytes, int start, int index) {
    int at = start + pairAt(index);
    return (bytes[at] & 0xFF) | (bytes[at + 1] & 0xFF) << Byte.SIZE;
  }

  /** Where the two bytes start in the second of which a register ends. */
  private static int pairAt(int index) {
    return HEADER_BYTES - 1 + ((index * BITS + BITS - 1) >> 3);
  }

  private static int shiftOf(int index) {
    return Byte.SIZE - (BITS - 1) + ((index * BITS + BITS - 1) & 7);
  }
}
