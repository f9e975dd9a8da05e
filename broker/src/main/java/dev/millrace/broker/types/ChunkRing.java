package dev.millrace.broker.types;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The chunks of a list in a circular array, each addressed by its distance from either end. */
final class ChunkRing {
  private @Nullable StringRun[] ring = new StringRun[2];
  private int first;
  private int count;

  /** Where an element is: its chunk's distance from an end, and its index in that chunk. */
  record Place(End end, int chunk, int index) {}

  /** A ring of the same chunks. */
  ChunkRing copy() {
    ChunkRing copy = new ChunkRing();
    copy.ring = ring.clone();
    copy.first = first;
    copy.count = count;
    return copy;
  }

  int count() {
    return count;
  }

  StringRun get(End end, int distance) {
    return requireNonNull(ring[slot(end, distance)]);
  }

  /** Finds the element that has {@code depth} others between it and an end. */
  Place locate(End end, int depth) {
    int step = end.step();
    int slot = slot(end, 0);
    for (int distance = 0, rest = depth; ; distance++, slot += step) {
      int size = requireNonNull(ring[slot & (ring.length - 1)]).size();
      if (rest < size) {
        return new Place(end, distance, end.indexAt(rest, size));
      }
      rest -= size;
    }
  }

  void set(End end, int distance, StringRun chunk) {
    ring[slot(end, distance)] = chunk;
  }

  /** Takes time in proportion to the distance. */
  void insert(End end, int distance, StringRun chunk) {
    if (count == ring.length) {
      resize(count * 2);
    }
    first -= end == End.LEFT ? 1 : 0;
    count++;
    for (int moved = 0; moved < distance; moved++) {
      set(end, moved, get(end, moved + 1));
    }
    set(end, distance, chunk);
  }

  void dropOutermost(End end) {
    ring[slot(end, 0)] = null;
    first += end == End.LEFT ? 1 : 0;
    count--;
    if (count * 8 + 8 < ring.length) {
      resize(ring.length / 2);
    }
  }

  private int slot(End end, int distance) {
    return (first + end.indexAt(distance, count)) & (ring.length - 1);
  }

  private void resize(int capacity) {
    @Nullable StringRun[] resized = new StringRun[capacity];
    for (int i = 0; i < count; i++) {
      resized[i] = get(End.LEFT, i);
    }
    ring = resized;
    first = 0;
  }
}
