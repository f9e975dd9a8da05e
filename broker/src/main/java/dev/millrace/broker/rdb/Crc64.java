package dev.millrace.broker.rdb;

import dev.millrace.broker.bytes.Bytes;

/** CRC-64 with the Jones polynomial, reflected and with no inversion, eight bytes at a time. */
final class Crc64 {
  private static final long POLYNOMIAL = 0x95AC9329AC4BC9B5L;
  private static final long[] TABLES = tables();

  private Crc64() {}

  static long update(long previous, byte[] bytes, int length) {
    long crc = previous;
    int position = 0;
    for (; length - position >= Long.BYTES; position += Long.BYTES) {
      long word = crc ^ (long) Bytes.LONGS.get(bytes, position);
      crc = 0;
      for (int table = Long.BYTES - 1; table >= 0; table--, word >>>= 8) {
        crc ^= TABLES[table << 8 | ((int) word & 0xFF)];
      }
    }
    for (; position < length; position++) {
      crc = TABLES[((int) crc ^ bytes[position]) & 0xFF] ^ (crc >>> 8);
    }
    return crc;
  }

  /** Table n gives the effect of a byte that n more bytes follow. */
  private static long[] tables() {
    long[] tables = new long[Long.BYTES << 8];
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
