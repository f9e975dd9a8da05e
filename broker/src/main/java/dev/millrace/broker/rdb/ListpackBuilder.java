package dev.millrace.broker.rdb;

import dev.millrace.broker.bytes.Longs;
import java.io.ByteArrayOutputStream;

/** Builds the listpacks that {@link Cells} reads. */
final class ListpackBuilder {
  private static final int FRAME_BYTES = Integer.BYTES + Short.BYTES + 1;

  private final ByteArrayOutputStream cells = new ByteArrayOutputStream();
  private int count;

  ListpackBuilder add(long value) {
    int start = cells.size();
    int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(value < 0 ? ~value : value);
    if (value >>> 7 == 0) {
      cells.write((int) value);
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
    int start = cells.size();
    if (string.length < 1 << 6) {
      cells.write(0x80 | string.length);
    } else if (string.length < 1 << 12) {
      tagged(0xE0 | string.length >> 8, string.length, 1);
    } else {
      tagged(0xF0, string.length, Integer.BYTES);
    }
    cells.writeBytes(string);
    return endCell(start);
  }

  /** Writes the listpack as a string. */
  void writeTo(RdbOutput out) {
    int length = FRAME_BYTES + cells.size();
    out.number(length).littleEndian(length, Integer.BYTES);
    out.littleEndian(Math.min(count, Cells.UNKNOWN_COUNT), Short.BYTES);
    out.bytes(cells.toByteArray(), 0, cells.size()).unsignedByte(Cells.END);
  }

  private void tagged(int tag, long value, int bytes) {
    cells.write(tag);
    for (int i = 0; i < bytes; i++) {
      cells.write((int) (value >> (i * Byte.SIZE)));
    }
  }

  private ListpackBuilder endCell(int start) {
    int length = cells.size() - start;
    int shift = (Integer.SIZE - 1 - Integer.numberOfLeadingZeros(length)) / 7 * 7;
    cells.write(length >> shift);
    for (shift -= 7; shift >= 0; shift -= 7) {
      cells.write((length >> shift) | 0x80);
    }
    count++;
    return this;
  }
}
