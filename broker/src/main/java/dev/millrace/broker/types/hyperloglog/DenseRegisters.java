package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.bytes.Bytes.LONGS;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.types.StringValue;
import java.util.Arrays;

/** Registers of six bits, lowest bits first, so that each group of four fills three bytes. */
final class DenseRegisters {
  static final int BITS = 6;
  static final int MASK = (1 << BITS) - 1;

  private static final int GROUP_BYTES = 3;
  private static final int GROUP_SIZE = 4;
  static final int BYTES = REGISTERS / GROUP_SIZE * GROUP_BYTES;

  /** Loops take a row of 16 registers at a time, as two words with eight in their low bits. */
  static final int ROW_BYTES = 4 * GROUP_BYTES;

  private static final int ROW_SIZE = 4 * GROUP_SIZE;
  private static final int WORD_BITS = 8 * BITS;
  private static final long HIGHEST_BITS = 0x820820820820L;

  private DenseRegisters() {}

  /** Raises a register to a value, and says whether it was lower. */
  static boolean raise(StringValue string, int index, int value) {
    int position = HEADER_BYTES + groupAt(index);
    int start = string.offset() + position;
    if (get(string.array(), start, index % GROUP_SIZE) >= value) {
      return false;
    }
    byte[] group = Arrays.copyOfRange(string.array(), start, start + GROUP_BYTES);
    raise(group, index % GROUP_SIZE, value);
    string.writeAt(position, group);
    return true;
  }

  static void raise(byte[] registers, int index, int value) {
    int group = readGroup(registers, groupAt(index));
    int rise = Math.max(value - (group >> shiftOf(index) & MASK), 0);
    writeGroup(group + (rise << shiftOf(index)), registers, groupAt(index));
  }

  static int get(byte[] bytes, int start, int index) {
    return readGroup(bytes, start + groupAt(index)) >> shiftOf(index) & MASK;
  }

  /** The first register from {@code from} on that is not zero, or else the count of registers. */
  static int endOfZeros(byte[] registers, int from) {
    for (int index = from; index < REGISTERS; index = (index | (ROW_SIZE / 2 - 1)) + 1) {
      int row = index / ROW_SIZE * ROW_BYTES;
      long word =
          index % ROW_SIZE < ROW_SIZE / 2 ? lowWord(registers, row) : highWord(registers, row);
      long rest = word >>> (index % (ROW_SIZE / 2) * BITS);
      if (rest != 0) {
        return index + Long.numberOfTrailingZeros(rest) / BITS;
      }
    }
    return REGISTERS;
  }

  /** Raises each register to that of another set, which begins at {@code start}. */
  static void keepHigher(byte[] registers, byte[] other, int start) {
    for (int row = 0; row < BYTES; row += ROW_BYTES) {
      long low = higher(lowWord(registers, row), lowWord(other, start + row));
      long high = higher(highWord(registers, row), highWord(other, start + row));
      LONGS.set(registers, row, low);
      LONGS.set(
          registers, row + Integer.BYTES, high << (Long.SIZE - WORD_BITS) | low >>> Integer.SIZE);
    }
  }

  static long lowWord(byte[] bytes, int row) {
    return (long) LONGS.get(bytes, row) & ((1L << WORD_BITS) - 1);
  }

  static long highWord(byte[] bytes, int row) {
    return (long) LONGS.get(bytes, row + Integer.BYTES) >>> (Long.SIZE - WORD_BITS);
  }

  private static long higher(long mine, long other) {
    long differing = mine ^ other;
    // A register's highest bit decides, and on a tie whether the subtraction borrows it.
    long lowerHolds = (mine | HIGHEST_BITS) - (other & ~HIGHEST_BITS);
    long kept = (lowerHolds ^ ((lowerHolds ^ mine) & differing)) & HIGHEST_BITS;
    return other ^ (differing & ((kept << 1) - (kept >>> (BITS - 1))));
  }

  private static int groupAt(int index) {
    return (index >>> Integer.numberOfTrailingZeros(GROUP_SIZE)) * GROUP_BYTES;
  }

  private static int shiftOf(int index) {
    return (index & (GROUP_SIZE - 1)) * BITS;
  }

  private static int readGroup(byte[] bytes, int at) {
    return (bytes[at] & 0xFF) | (bytes[at + 1] & 0xFF) << 8 | (bytes[at + 2] & 0xFF) << 16;
  }

  private static void writeGroup(int group, byte[] bytes, int at) {
    bytes[at] = (byte) group;
    bytes[at + 1] = (byte) (group >> 8);
    bytes[at + 2] = (byte) (group >> 16);
  }
}
