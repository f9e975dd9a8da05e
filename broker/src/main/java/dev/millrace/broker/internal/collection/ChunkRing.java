package dev.millrace.broker.internal.collection;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.ReadAhead;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of a list in a circular array, each addressed by its distance from either end. A fork
 * shares the chunks, and each side copies one before it first writes there.
 */
public final class ChunkRing {
  /** A chunk with more elements or bytes than this may fill its spare room, but is not enlarged. */
  public static final int GROWING_ELEMENTS = 512;

  public static final int GROWING_BYTES = 6 * 1024;

  /** A chunk moves to disk whole, so it takes no more large elements once it has this size. */
  public static final int FULL_HEAP_BYTES = BlockStore.TYPICAL_BYTES;

  private static final int MIN_CHUNKS_TO_NOTE = 16;

  private @Nullable Chunk[] ring = new Chunk[2];

  /**
   * A cache of the chunks' sizes, where zero means unknown. It spares a search from reading each
   * chunk.
   */
  private int @Nullable [] sizes;

  private @Nullable Object owner;
  private int first;
  private int count;
  private int coldCount;
  private long hotBytes;
  private long diskBytes;

  /** Where an element is: its chunk's distance from an end, and its index in that chunk. */
  public record Place(End end, int chunk, int index) {}

  /** A ring of the same chunks. */
  public ChunkRing fork() {
    ChunkRing fork = new ChunkRing();
    fork.ring = ring.clone();
    fork.first = first;
    fork.count = count;
    fork.coldCount = coldCount;
    fork.hotBytes = hotBytes;
    fork.diskBytes = diskBytes;
    fork.owner = new Object();
    owner = new Object();
    return fork;
  }

  public int count() {
    return count;
  }

  public boolean hasColdChunks() {
    return coldCount > 0;
  }

  /** The heap of the chunks that are not on disk. */
  public long hotBytes() {
    return hotBytes;
  }

  public long heapBytes() {
    return hotBytes + (long) coldCount * ColdRun.HEAP_BYTES;
  }

  public long diskBytes() {
    return diskBytes;
  }

  public Chunk get(End end, int distance) {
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

  /** A hot chunk, made safe to change. It is out of the totals until {@link #close}. */
  public StringRun open(End end, int distance) {
    StringRun chunk = (StringRun) get(end, distance);
    hotBytes -= chunk.heapBytes();
    if (chunk.isOwnedBy(owner)) {
      forgetSize(slot(end, distance));
      return chunk;
    }
    StringRun copy = chunk.copyFor(owner);
    place(slot(end, distance), copy);
    return copy;
  }

  public void close(StringRun chunk) {
    hotBytes += chunk.heapBytes();
  }

  /** Adds an element at an end. It reads nothing from disk. */
  public void push(End end, byte[] element) {
    if (count == 0 || !(get(end, 0) instanceof StringRun last && takesPush(last, end, element))) {
      insert(end, 0, new StringRun(owner));
    }
    StringRun chunk = open(end, 0);
    chunk.add(end, element);
    close(chunk);
  }

  /** Adds a copy of a run at the right end. */
  public void appendCopy(StringRun run) {
    insert(End.RIGHT, 0, run.copyFor(owner));
  }

  /** Removes the outermost elements of one end. It reads nothing from disk. */
  public void drop(End end, int elements) {
    int left = elements;
    while (left > 0 && get(end, 0).size() <= left) {
      left -= get(end, 0).size();
      dropOutermost(end);
    }
    if (left == 0) {
      return;
    }
    if (get(end, 0) instanceof ColdRun cold) {
      set(end, 0, cold.without(end, left));
    } else {
      StringRun chunk = open(end, 0);
      chunk.drop(end, left);
      close(chunk);
    }
  }

  /** Halves a hot chunk. */
  public void split(End end, int distance) {
    StringRun inner = open(end, distance);
    StringRun outer = inner.copyFor(owner);
    inner.drop(end, inner.size() / 2);
    outer.drop(end.opposite(), inner.size());
    close(inner);
    insert(end, distance, outer);
  }

  /** Brings a cold chunk back into the heap, where it may become several. */
  public void thaw(End end, int distance) {
    Strings strings = get(end, distance).load();
    List<StringRun> runs = new ArrayList<>();
    for (int i = 0; i < strings.size(); i++) {
      byte[] element = strings.get(i);
      if (i == 0 || !accepts(runs.get(runs.size() - 1), End.RIGHT, element)) {
        runs.add(new StringRun(owner));
      }
      runs.get(runs.size() - 1).add(End.RIGHT, element);
    }
    replace(end.indexAt(distance, count), 1, runs);
  }

  /** Prepares for a consumer that has just used up so many chunks at an end. */
  public void readAhead(End end, int usedChunks) {
    ReadAhead.after(
        usedChunks,
        count,
        distance -> get(end, distance) instanceof ColdRun cold ? cold.block : null);
  }

  /** Whether a chunk may take one more element. */
  public static boolean accepts(StringRun chunk, End end, byte[] element) {
    return (chunk.size() <= GROWING_ELEMENTS && chunk.packedBytes() <= GROWING_BYTES)
        || chunk.hasRoom(end, element);
  }

  /** Takes time in proportion to the distance. */
  public void insert(End end, int distance, Chunk chunk) {
    if (count == ring.length) {
      resize(count * 2);
    }
    first -= end == End.LEFT ? 1 : 0;
    count++;
    for (int moved = 0; moved < distance; moved++) {
      place(slot(end, moved), get(end, moved + 1));
    }
    place(slot(end, distance), chunk);
    tally(chunk, 1);
  }

  void set(End end, int distance, Chunk chunk) {
    tally(get(end, distance), -1);
    place(slot(end, distance), chunk);
    tally(chunk, 1);
  }

  void swap(End end, int distance, int otherDistance) {
    Chunk chunk = get(end, distance);
    place(slot(end, distance), get(end, otherDistance));
    place(slot(end, otherDistance), chunk);
  }

  /** Replaces chunks from an index to the right. It moves those on the shorter side. */
  void replace(int from, int replaced, List<? extends Chunk> others) {
    int beyond = count - from - replaced;
    End end = from <= beyond ? End.LEFT : End.RIGHT;
    ArrayDeque<Chunk> outer = new ArrayDeque<>();
    while (outer.size() < Math.min(from, beyond)) {
      outer.push(dropOutermost(end));
    }
    for (int i = 0; i < replaced; i++) {
      dropOutermost(end);
    }
    for (int i = others.size() - 1; i >= 0; i--) {
      insert(end, 0, others.get(end.indexAt(i, others.size())));
    }
    outer.forEach(chunk -> insert(end, 0, chunk));
  }

  Chunk dropOutermost(End end) {
    Chunk chunk = get(end, 0);
    tally(chunk, -1);
    ring[slot(end, 0)] = null;
    first += end == End.LEFT ? 1 : 0;
    count--;
    if (count * 8 + 8 < ring.length) {
      resize(ring.length / 2);
    }
    return chunk;
  }

  private static boolean takesPush(StringRun chunk, End end, byte[] element) {
    return accepts(chunk, end, element) && chunk.heapBytes() < FULL_HEAP_BYTES;
  }

  /** Counts a chunk in with a sign of 1, and out with -1. */
  private void tally(Chunk chunk, int sign) {
    if (chunk instanceof ColdRun cold) {
      coldCount += sign;
      diskBytes += (long) sign * cold.block.length();
    } else {
      hotBytes += sign * chunk.heapBytes();
    }
  }

  private void place(int slot, Chunk chunk) {
    ring[slot] = chunk;
    forgetSize(slot);
  }

  private void forgetSize(int slot) {
    if (sizes != null) {
      sizes[slot] = 0;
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
    @Nullable Chunk[] resized = new Chunk[capacity];
    for (int i = 0; i < count; i++) {
      resized[i] = get(End.LEFT, i);
    }
    ring = resized;
    sizes = null;
    first = 0;
  }
}
