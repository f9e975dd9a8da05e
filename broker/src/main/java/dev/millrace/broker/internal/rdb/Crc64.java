package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;

/** CRC-64 with the Jones polynomial, reflected and with no inversion, 16 bytes at a time. */
final class Crc64 {
  private static final long POLYNOMIAL = 0x95AC9329AC4BC9B5L;
  private static final int STEP_BYTES = 2 * Long.BYTES;
  private static final long[] TABLES = tables();

  private Crc64() {}

  static long update(long previous, byte[] bytes, int length) {
    long crc = previous;
    int position = 0;
    for (; length - position >= STEP_BYTES; position += STEP_BYTES) {
      // The second word does not wait for the checksum so far.
      long second = effectOf((long) Bytes.LONGS.get(bytes, position + Long.BYTES), 0);
      crc = second ^ effectOf(crc ^ (long) Bytes.LONGS.get(bytes, position), Long.BYTES);
    }
    for (; position < length; position++) {
      crc = TABLES[((int) crc ^ bytes[position]) & 0xFF] ^ (crc >>> 8);
    }
    return crc;
  }

  private static long effectOf(long word, int bytesAfter) {
    return effectOfHalf((int) word, bytesAfter + Integer.BYTES)
        ^ effectOfHalf((int) (word >>> Integer.SIZE), bytesAfter);
  }

  private static long effectOfHalf(int half, int bytesAfter) {
    int table = bytesAfter << 8;
    return (TABLES[table + 0x300 + (half & 0xFF)] ^ TABLES[table + 0x200 + (half >>> 8 & 0xFF)])
        ^ (TABLES[table + 0x100 + (half >>> 16 & 0xFF)] ^ TABLES[table + (half >>> 24)]);
  }

  /** Table n gives the effect of a byte that n more bytes follow. */
  private static long[] tables() {
    long[] tables = new long[STEP_BYTES << 8];
    for (int i = 0; i < tables.length; i++) {
      long crc = i < 256 ? i : tables[i - 256];
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        crc = (crc >>> 1) ^ (-(crc & 1) & POLYNOMIAL);
      }
      tables[i] = crc;
    }
    return tables;
  }
}
