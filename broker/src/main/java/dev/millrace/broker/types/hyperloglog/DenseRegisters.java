package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.bytes.Bytes.LONGS;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.types.StringValue;

/** Registers of six bits, lowest bits first, so that each group of four fills three bytes. */
final class DenseRegisters {
  private static final int BITS = 6;
  private static final int MASK = (1 << BITS) - 1;
  private static final int GROUP_BYTES = 3;
  private static final int GROUP_SIZE = 4;
  private static final int WORDS = REGISTERS / Long.BYTES;
  private static final long HIGHEST_BITS = 0x8080808080808080L;
  private static final long LOW_OF_PAIRS = 0x003F003F003F003FL;
  private static final long LOW_OF_GROUPS = 0x00000FFF00000FFFL;

  static final int BYTES = REGISTERS / GROUP_SIZE * GROUP_BYTES;

  private DenseRegisters() {}

  /** Raises a register to a value, and says whether it was lower. */
  static boolean raise(StringValue string, int index, int value) {
    int position = HEADER_BYTES + index / GROUP_SIZE * GROUP_BYTES;
    int group = readGroup(string.array(), string.offset() + position);
    int shift = index % GROUP_SIZE * BITS;
    if ((group >> shift & MASK) >= value) {
      return false;
    }
    byte[] bytes = new byte[GROUP_BYTES];
    writeGroup((group & ~(MASK << shift)) | value << shift, bytes, 0);
    string.writeAt(position, bytes);
    return true;
  }

  static void countInto(StringValue string, Histogram histogram) {
    for (int word = 0; word < WORDS; word++) {
      histogram.addEight(readEight(string, word));
    }
  }

  static void mergeInto(StringValue string, byte[] registers) {
    for (int word = 0; word < WORDS; word++) {
      long mine = readEight(string, word);
      long other = (long) LONGS.get(registers, word * Long.BYTES);
      // A byte's spare highest bit survives the subtraction unless the other register is higher.
      long keptBits = ((mine | HIGHEST_BITS) - other) & HIGHEST_BITS;
      long kept = keptBits - (keptBits >>> 7);
      LONGS.set(registers, word * Long.BYTES, (mine & kept) | (other & ~kept));
    }
  }

  static byte[] encode(byte[] registers) {
    byte[] bytes = new byte[BYTES];
    for (int word = 0; word < WORDS; word++) {
      long ones = (long) LONGS.get(registers, word * Long.BYTES);
      long pairs = (ones & LOW_OF_PAIRS) | (ones >>> 2 & LOW_OF_PAIRS << BITS);
      long groups = (pairs & LOW_OF_GROUPS) | (pairs >>> 4 & LOW_OF_GROUPS << (2 * BITS));
      writeGroup((int) groups, bytes, 2 * word * GROUP_BYTES);
      writeGroup((int) (groups >>> Integer.SIZE), bytes, (2 * word + 1) * GROUP_BYTES);
    }
    return bytes;
  }

  /** Spreads two groups out to one register in each byte. */
  private static long readEight(StringValue string, int word) {
    // Reading the eight bytes that end with the groups stays inside the string.
    int end = string.offset() + HEADER_BYTES + 2 * (word + 1) * GROUP_BYTES;
    long packed = (long) LONGS.get(string.array(), end - Long.BYTES);
    long groups = (packed >>> 16 & 0xFFFFFF) | packed >>> 40 << Integer.SIZE;
    long pairs = (groups & LOW_OF_GROUPS) | (groups & LOW_OF_GROUPS << (2 * BITS)) << 4;
    return (pairs & LOW_OF_PAIRS) | (pairs & LOW_OF_PAIRS << BITS) << 2;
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
