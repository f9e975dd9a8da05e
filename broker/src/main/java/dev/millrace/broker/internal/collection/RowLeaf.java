package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Arrays;

/**
 * Neighbouring rows of a {@link RowTree}, in one array. Each number is stored as its distance from
 * its column's base, in as few bytes as that column needs in this leaf.
 */
final class RowLeaf extends RowTree.Node {
  static final int CAPACITY = 256;

  /** With its share of the branches. */
  private static final int OBJECT_BYTES = Heap.objectBytes(32) + 28;

  /** The array grows by this many rows at a time. */
  private static final int SPARE_ROWS = 8;

  /** A number is read as a whole long, which may reach past the last row. */
  private static final int PADDING = Long.BYTES;

  private final byte columns;
  private byte rowBytes;

  /** For each column, one byte that says where it ends in a row. */
  private int ends;

  /** The bases, and then the rows. */
  private byte[] data = Bytes.EMPTY;

  RowLeaf(Object owner, int columns) {
    super(owner);
    this.columns = (byte) columns;
  }

  @Override
  RowLeaf copyFor(Object newOwner) {
    RowLeaf copy = new RowLeaf(newOwner, columns);
    copy.size = size;
    copy.rowBytes = rowBytes;
    copy.ends = ends;
    copy.data = data.clone();
    return copy;
  }

  long heapBytes() {
    return OBJECT_BYTES + Bytes.heapBytes(data.length);
  }

  long get(int row, int column) {
    long stored = (long) Bytes.LONGS.get(data, offsetOf(row) + startOf(column));
    return baseOf(column) + (stored & maskOf(widthOf(column)));
  }

  /** How many rows sort before this key. */
  int countBelow(long first, long second) {
    int low = 0;
    for (int high = size; low < high; ) {
      int middle = (low + high) >>> 1;
      long found = get(middle, 0);
      if (found < first || (found == first && get(middle, 1) < second)) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  void add(long[] row) {
    int at = countBelow(row[0], row[1]);
    if (!fits(row)) {
      long[] numbers = unpack(1);
      System.arraycopy(numbers, at * columns, numbers, (at + 1) * columns, (size - at) * columns);
      System.arraycopy(row, 0, numbers, at * columns, columns);
      pack(numbers, 0, size + 1);
      return;
    }
    if (data.length < lengthFor(size + 1)) {
      data = Arrays.copyOf(data, lengthFor(size + SPARE_ROWS));
    }
    System.arraycopy(data, offsetOf(at), data, offsetOf(at + 1), (size - at) * rowBytes);
    put(at, row, 0);
    size++;
  }

  void removeAt(int row) {
    size--;
    System.arraycopy(data, offsetOf(row + 1), data, offsetOf(row), (size - row) * rowBytes);
    if (data.length > lengthFor(size + 2 * SPARE_ROWS)) {
      data = Arrays.copyOf(data, lengthFor(size));
    }
  }

  /** Gives up the later half of the rows, as a new leaf. */
  RowLeaf split() {
    long[] numbers = unpack(0);
    RowLeaf later = new RowLeaf(owner, columns);
    later.pack(numbers, size / 2, size);
    pack(numbers, 0, size / 2);
    return later;
  }

  /** Copies in the rows of the next leaf. */
  void append(RowLeaf next) {
    long[] numbers = unpack(next.size);
    System.arraycopy(next.unpack(0), 0, numbers, size * columns, next.size * columns);
    pack(numbers, 0, size + next.size);
  }

  void write(EffectWriter out) {
    out.putLong(size).putLong(ends).putBytes(data, 0, lengthFor(size));
  }

  void read(EffectReader in) {
    size = in.getInt();
    ends = in.getInt();
    rowBytes = (byte) startOf(columns);
    data = in.getBytes();
  }

  private boolean fits(long[] row) {
    boolean fits = size > 0;
    for (int column = 0; fits && column < columns; column++) {
      fits = ((row[column] - baseOf(column)) & ~maskOf(widthOf(column))) == 0;
    }
    return fits;
  }

  private long[] unpack(int spareRows) {
    long[] numbers = new long[(size + spareRows) * columns];
    for (int column = 0; column < columns; column++) {
      for (int row = 0; row < size; row++) {
        numbers[row * columns + column] = get(row, column);
      }
    }
    return numbers;
  }

  private void pack(long[] numbers, int fromRow, int toRow) {
    long[] bases = new long[columns];
    ends = 0;
    rowBytes = 0;
    for (int column = 0; column < columns; column++) {
      long least = Long.MAX_VALUE;
      long greatest = Long.MIN_VALUE;
      for (int row = fromRow; row < toRow; row++) {
        least = Math.min(least, numbers[row * columns + column]);
        greatest = Math.max(greatest, numbers[row * columns + column]);
      }
      long range = greatest - least;
      int width = Long.BYTES - Long.numberOfLeadingZeros(range) / Byte.SIZE;
      // With room left on both sides, rows that rise or fall seldom need this again.
      bases[column] = least - ((maskOf(width) - range) >>> 1);
      rowBytes = (byte) (rowBytes + width);
      ends |= rowBytes << (Byte.SIZE * column);
    }
    size = toRow - fromRow;
    data = new byte[lengthFor(size)];
    for (int column = 0; column < columns; column++) {
      Bytes.LONGS.set(data, column * Long.BYTES, bases[column]);
    }
    for (int row = 0; row < size; row++) {
      put(row, numbers, (fromRow + row) * columns);
    }
  }

  private void put(int row, long[] numbers, int from) {
    for (int column = 0; column < columns; column++) {
      int at = offsetOf(row) + startOf(column);
      long following = (long) Bytes.LONGS.get(data, at) & ~maskOf(widthOf(column));
      Bytes.LONGS.set(data, at, following | (numbers[from + column] - baseOf(column)));
    }
  }

  private long baseOf(int column) {
    return (long) Bytes.LONGS.get(data, column * Long.BYTES);
  }

  private int startOf(int column) {
    return (int) (((long) ends << Byte.SIZE) >>> (Byte.SIZE * column)) & 0xFF;
  }

  private int widthOf(int column) {
    return startOf(column + 1) - startOf(column);
  }

  private int offsetOf(int row) {
    return columns * Long.BYTES + row * rowBytes;
  }

  private int lengthFor(int rows) {
    return offsetOf(rows) + PADDING;
  }

  private static long maskOf(int width) {
    return width == Long.BYTES ? -1 : (1L << (Byte.SIZE * width)) - 1;
  }
}
