package dev.millrace.broker.internal.geo;

import static dev.millrace.broker.internal.geo.Place.MAX_LATITUDE;
import static dev.millrace.broker.internal.geo.Place.MAX_LONGITUDE;

/**
 * A cell of the map after it has been halved {@code depth} times each way. Its code interleaves the
 * bits of its column and row, so the scores of all places inside it form one range.
 */
record Cell(long column, long row, int depth) {
  static final int MAX_DEPTH = 26;

  /** Masks of alternating runs of 1, 2, 4, 8, 16 and 32 bits. */
  private static final long[] STRIPES = {
    0x5555555555555555L, 0x3333333333333333L, 0x0F0F0F0F0F0F0F0FL,
    0x00FF00FF00FF00FFL, 0x0000FFFF0000FFFFL, 0x00000000FFFFFFFFL
  };

  static Cell around(Place place, int depth, double maxLatitude) {
    return new Cell(
        indexOf(place.longitude(), MAX_LONGITUDE, depth),
        indexOf(place.latitude(), maxLatitude, depth),
        depth);
  }

  static Cell ofCode(long code) {
    return new Cell(gather(code >>> 1), gather(code), MAX_DEPTH);
  }

  long code() {
    return spread(column) << 1 | spread(row);
  }

  double firstScore() {
    return scoreAt(code());
  }

  /** The first score after the cell's own. */
  double endScore() {
    return scoreAt(code() + 1);
  }

  /** A cell some steps to the east and north. The map wraps round at its edges. */
  Cell moved(int east, int north) {
    long mask = (1L << depth) - 1;
    return new Cell(
        east == 0 ? column : (column + east) & mask,
        north == 0 ? row : (row + north) & mask,
        depth);
  }

  double west() {
    return degreesAt(column, MAX_LONGITUDE);
  }

  double east() {
    return degreesAt(column + 1, MAX_LONGITUDE);
  }

  double south() {
    return degreesAt(row, MAX_LATITUDE);
  }

  double north() {
    return degreesAt(row + 1, MAX_LATITUDE);
  }

  private double scoreAt(long code) {
    return (double) (code << (2 * (MAX_DEPTH - depth)));
  }

  private double degreesAt(long index, double limit) {
    return -limit + (double) index / (double) (1L << depth) * (2 * limit);
  }

  private static long indexOf(double degrees, double limit, int depth) {
    return (long) ((degrees + limit) / (2 * limit) * (double) (1L << depth));
  }

  /** Moves each of 32 bits to twice its position. */
  private static long spread(long index) {
    long bits = index;
    for (int i = STRIPES.length - 2; i >= 0; i--) {
      bits = (bits | bits << (1 << i)) & STRIPES[i];
    }
    return bits;
  }

  private static long gather(long code) {
    long bits = code & STRIPES[0];
    for (int i = 1; i < STRIPES.length; i++) {
      bits = (bits | bits >>> (1 << (i - 1))) & STRIPES[i];
    }
    return bits;
  }
}
