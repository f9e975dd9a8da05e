package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.bytes.Bytes.LONGS;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.types.StringValue;

/** Registers of six bits, lowest bits first, so that each group of four fills three bytes. */
final class DenseRegisters {
  static final int BITS = 6;
  static final int MASK = (1 << BITS) - 1;
  static final int PER_WORD = 8;
  static final int WORDS = REGISTERS / PER_WORD;
  private static final int GROUP_BYTES = 3;
  private static final int GROUP_SIZE = 4;
  private static final int WORD_BYTES = 2 * GROUP_BYTES;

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

  static void decode(StringValue string, long[] words) {
    for (int word = 0; word < WORDS; word++) {
      words[word] = readEight(string, word);
    }
  }

  static byte[] encode(long[] words) {
    byte[] bytes = new byte[BYTES];
    // Each store spills two zeros that the next overwrites. The last has no room for them.
    for (int word = 0; word < WORDS - 1; word++) {
      LONGS.set(bytes, word * WORD_BYTES, words[word]);
    }
    writeGroup((int) words[WORDS - 1], bytes, BYTES - WORD_BYTES);
    writeGroup((int) (words[WORDS - 1] >>> (GROUP_SIZE * BITS)), bytes, BYTES - GROUP_BYTES);
    return bytes;
  }

  private static long readEight(StringValue string, int word) {
    // Reading the eight bytes that end with the groups stays inside the string.
    int end = string.offset() + HEADER_BYTES + (word + 1) * WORD_BYTES;
    return (long) LONGS.get(string.array(), end - Long.BYTES) >>> (Long.SIZE - PER_WORD * BITS);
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
