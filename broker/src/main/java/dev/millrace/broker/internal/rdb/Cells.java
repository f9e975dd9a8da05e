package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Longs;
import java.util.Iterator;

/** Reads a listpack, or the ziplist that Redis 6 has in its place: strings packed into one. */
final class Cells implements Iterator<byte[]> {
  static final int END = 0xFF;
  static final int UNKNOWN_COUNT = 0xFFFF;

  private static final int CELL_HEAP_BYTES = 64;
  private static final int MAX_BACK_LENGTH_BYTES = 5;

  private final RdbInput outer;
  private final RdbInput in;
  private final boolean ziplist;
  private final int declaredCount;
  private int count;

  private Cells(RdbInput outer, boolean ziplist) {
    this.outer = outer;
    byte[] packed = outer.string();
    this.ziplist = ziplist;
    in = new RdbInput(packed, packed.length);
    check(in.signed(Integer.BYTES) == packed.length);
    if (ziplist) {
      in.signed(Integer.BYTES); // where the last cell starts
    }
    declaredCount = (int) in.signed(Short.BYTES) & 0xFFFF;
  }

  static Cells ofListpack(RdbInput outer) {
    return new Cells(outer, false);
  }

  static Cells ofZiplist(RdbInput outer) {
    return new Cells(outer, true);
  }

  @Override
  public boolean hasNext() {
    if (in.peek() != END) {
      return true;
    }
    check(in.remaining() == 1 && (declaredCount == count || declaredCount == UNKNOWN_COUNT));
    return false;
  }

  @Override
  public byte[] next() {
    check(hasNext());
    count++;
    outer.checkRoom(0);
    if (ziplist) {
      return nextOfZiplist();
    }
    long start = in.offset();
    byte[] cell = nextOfListpack();
    skipBackLength(in.offset() - start);
    return cell;
  }

  long nextLong() {
    byte[] cell = next();
    check(Longs.isValid(cell));
    return Longs.parse(cell);
  }

  /** A number of cells that follow. */
  int nextCount() {
    long cells = nextLong();
    check(cells >= 0 && cells <= in.remaining() / 2);
    outer.checkRoom(cells * CELL_HEAP_BYTES);
    return (int) cells;
  }

  private byte[] nextOfListpack() {
    int first = in.unsignedByte();
    if (first < 0xC0) {
      return first < 0x80 ? Longs.format(first) : in.bytes(first & 0x3F);
    }
    if (first < 0xF0) {
      int bits = first << 8 | in.unsignedByte();
      return first < 0xE0 ? Longs.format(bits << 19 >> 19) : in.bytes(bits & 0xFFF);
    }
    check(first <= 0xF4);
    return first == 0xF0
        ? in.bytes(in.signed(Integer.BYTES))
        : integer(first == 0xF4 ? Long.BYTES : first - 0xF0 + 1);
  }

  /** A cell ends with its length in groups of seven bits. Redis 7 may put a zero group first. */
  private void skipBackLength(long length) {
    long value = 0;
    for (int i = 0; i < MAX_BACK_LENGTH_BYTES && value < length; i++) {
      value = value << 7 | (in.unsignedByte() & 0x7F);
    }
    check(value == length);
  }

  private byte[] nextOfZiplist() {
    if (in.unsignedByte() == 0xFE) {
      in.signed(Integer.BYTES); // the long form of the previous cell's length
    }
    if (in.peek() < 0xC0) {
      return in.bytes(in.number());
    }
    int first = in.unsignedByte();
    return switch (first) {
      case 0xFE -> integer(1);
      case 0xC0 -> integer(2);
      case 0xF0 -> integer(3);
      case 0xD0 -> integer(4);
      case 0xE0 -> integer(8);
      default -> {
        check(first > 0xF0 && first < 0xFE);
        yield Longs.format(first - 0xF1);
      }
    };
  }

  private byte[] integer(int bytes) {
    return Longs.format(in.signed(bytes));
  }

  private void check(boolean condition) {
    RdbException.check(condition, ziplist ? "a ziplist is damaged" : "a listpack is damaged");
  }
}
