package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Longs;
import java.util.Arrays;

/** Builds the listpacks that {@link Cells} reads. */
final class ListpackBuilder {
  private static final int FRAME_BYTES = Integer.BYTES + Short.BYTES + 1;
  private static final int FIRST_BYTES = 512;

  /** A tag, a number and the length that ends a cell. */
  private static final int MAX_CELL_BYTES = 16;

  private byte[] cells = new byte[FIRST_BYTES];
  private int size;
  private int count;

  ListpackBuilder add(long value) {
    int start = beginCell(0);
    int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(value < 0 ? ~value : value);
    if (value >>> 7 == 0) {
      put((int) value);
    } else if (bits <= 13) {
      tagged(0xC0 | ((int) (value >> 8) & 0x1F), value, 1);
    } else if (bits <= Integer.SIZE) {
      int bytes = (bits + 7) / 8;
      tagged(0xF0 + bytes - 1, value, bytes);
    } else {
      tagged(0xF4, value, Long.BYTES);
    }
    return endCell(start);
  }

  ListpackBuilder add(byte[] string) {
    if (Longs.isValid(string)) {
      return add(Longs.parse(string));
    }
    int start = beginCell(string.length);
    if (string.length < 1 << 6) {
      put(0x80 | string.length);
    } else if (string.length < 1 << 12) {
      tagged(0xE0 | string.length >> 8, string.length, 1);
    } else {
      tagged(0xF0, string.length, Integer.BYTES);
    }
    System.arraycopy(string, 0, cells, size, string.length);
    size += string.length;
    return endCell(start);
  }

  /** Writes the listpack as a string. */
  void writeTo(RdbOutput out) {
    int length = FRAME_BYTES + size;
    out.number(length).littleEndian(length, Integer.BYTES);
    out.littleEndian(Math.min(count, Cells.UNKNOWN_COUNT), Short.BYTES);
    out.bytes(cells, 0, size).unsignedByte(Cells.END);
  }

  private int beginCell(int stringBytes) {
    int needed = Math.addExact(size + MAX_CELL_BYTES, stringBytes);
    if (needed > cells.length) {
      cells = Arrays.copyOf(cells, Math.max(needed, size * 2));
    }
    return size;
  }

  private void put(int value) {
    cells[size++] = (byte) value;
  }

  private void tagged(int tag, long value, int bytes) {
    put(tag);
    for (int i = 0; i < bytes; i++) {
      put((int) (value >> (i * Byte.SIZE)));
    }
  }

  private ListpackBuilder endCell(int start) {
    int length = size - start;
    int shift = (Integer.SIZE - 1 - Integer.numberOfLeadingZeros(length)) / 7 * 7;
    put(length >> shift);
    for (shift -= 7; shift >= 0; shift -= 7) {
      put((length >> shift) | 0x80);
    }
    count++;
    return this;
  }
}
