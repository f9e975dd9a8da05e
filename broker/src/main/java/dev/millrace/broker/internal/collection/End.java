package dev.millrace.broker.internal.collection;

/** One of the two ends of a sequence. Index 0 is on the left. */
public enum End {
  LEFT,
  RIGHT;

  /** The index of what stands {@code distance} in from this end, among {@code size} elements. */
  public int indexAt(int distance, int size) {
    return this == LEFT ? distance : size - 1 - distance;
  }

  public End opposite() {
    return this == LEFT ? RIGHT : LEFT;
  }

  /** What moves an index one place in from this end. */
  public int step() {
    return this == LEFT ? 1 : -1;
  }
}
