package dev.millrace.broker.internal.collection;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** The chunks of a list in a circular array, each addressed by its distance from either end. */
public final class ChunkRing {
  private static final int MIN_CHUNKS_TO_NOTE = 16;

  private @Nullable StringRun[] ring = new StringRun[2];

  /**
   * A cache of the chunks' sizes, where zero means unknown. It spares a search from reading each
   * chunk.
   */
  private int @Nullable [] sizes;

  private int first;
  private int count;

  /** Where an element is: its chunk's distance from an end, and its index in that chunk. */
  public record Place(End end, int chunk, int index) {}

  /** A ring of the same chunks. */
  public ChunkRing copy() {
    ChunkRing copy = new ChunkRing();
    copy.ring = ring.clone();
    copy.first = first;
    copy.count = count;
    return copy;
  }

  public int count() {
    return count;
  }

  public StringRun get(End end, int distance) {
    return requireNonNull(ring[slot(end, distance)]);
  }

  /** Finds the element that has {@code depth} others between it and an end. */
  public Place locate(End end, int depth) {
    if (sizes == null && count >= MIN_CHUNKS_TO_NOTE) {
      sizes = new int[ring.length];
    }
    int[] seen = sizes;
    int step = end.step();
    int slot = slot(end, 0);
    for (int distance = 0, rest = depth; ; distance++, slot += step) {
      int size = sizeAt(slot & (ring.length - 1), seen);
      if (rest < size) {
        return new Place(end, distance, end.indexAt(rest, size));
      }
      rest -= size;
    }
  }

  public void set(End end, int distance, StringRun chunk) {
    ring[slot(end, distance)] = chunk;
    forgetSize(end, distance);
  }

  /** Drops a chunk's cached size. Call it before the chunk changes. */
  public void forgetSize(End end, int distance) {
    if (sizes != null) {
      sizes[slot(end, distance)] = 0;
    }
  }

  /** Takes time in proportion to the distance. */
  public void insert(End end, int distance, StringRun chunk) {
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

  public void dropOutermost(End end) {
    ring[slot(end, 0)] = null;
    first += end == End.LEFT ? 1 : 0;
    count--;
    if (count * 8 + 8 < ring.length) {
      resize(ring.length / 2);
    }
  }

  private int sizeAt(int slot, int @Nullable [] seen) {
    if (seen == null) {
      return requireNonNull(ring[slot]).size();
    }
    if (seen[slot] == 0) {
      seen[slot] = requireNonNull(ring[slot]).size();
    }
    return seen[slot];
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
    sizes = null;
    first = 0;
  }
}
