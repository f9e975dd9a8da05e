package dev.millrace.broker.types.hyperloglog;

import static dev.millrace.broker.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.types.StringValue;

/** Registers of six bits, lowest bits first, so that each group of four fills three bytes. */
final class DenseRegisters {
  private static final int BITS = 6;
  private static final int MASK = (1 << BITS) - 1;
  private static final int GROUP_BYTES = 3;
  private static final int GROUP_SIZE = 4;
  private static final int GROUPS = REGISTERS / GROUP_SIZE;

  static final int BYTES = GROUPS * GROUP_BYTES;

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
    byte[] array = string.array();
    int start = string.offset() + HEADER_BYTES;
    for (int i = 0; i < GROUPS; i++) {
      int group = readGroup(array, start + i * GROUP_BYTES);
      histogram.addFour(
          group & MASK, group >> BITS & MASK, group >> (2 * BITS) & MASK, group >> (3 * BITS));
    }
  }

  static void mergeInto(StringValue string, byte[] registers) {
    byte[] array = string.array();
    int start = string.offset() + HEADER_BYTES;
    for (int i = 0; i < GROUPS; i++) {
      int group = readGroup(array, start + i * GROUP_BYTES);
      for (int j = 0; j < GROUP_SIZE; j++) {
        int index = i * GROUP_SIZE + j;
        registers[index] = (byte) Math.max(registers[index], group >> (j * BITS) & MASK);
      }
    }
  }

  static byte[] encode(byte[] registers) {
    byte[] bytes = new byte[BYTES];
    for (int i = 0; i < GROUPS; i++) {
      int group = 0;
      for (int j = 0; j < GROUP_SIZE; j++) {
        group |= (registers[i * GROUP_SIZE + j] & MASK) << (j * BITS);
      }
      writeGroup(group, bytes, i * GROUP_BYTES);
    }
    return bytes;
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
