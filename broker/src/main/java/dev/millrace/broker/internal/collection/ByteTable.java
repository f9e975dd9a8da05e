package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Heap;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A hash table from byte strings to entries, each a {@link Keyed} or a {@link PackedEntry} array.
 *
 * <p>It uses extendible hashing: a directory, indexed by a hash's first bits, points at small
 * segments that split and merge one at a time, so no resize is a long pause. Entries lie in hash
 * order, so a scan's cursor only has to name the next hash, and holds across any resize. A fork
 * shares the segments, and each side copies a segment before it first writes there.
 *
 * <p>Give every table its own seed: with equal seeds, copying one table into another would crowd
 * the entries into few slots.
 */
public final class ByteTable<E> {
  private static final int MIN_CAPACITY = 8;
  private static final int SEGMENT_CAPACITY = 1024;
  private static final long HASH_LIMIT = 1L << 32;
  private static final int SLOT_BYTES = Integer.BYTES + Heap.REFERENCE_BYTES;
  private static final int FIXED_BYTES = Heap.objectBytes(160);

  private final long seed;
  private Object owner = new Object();
  private TableSegment[] directory;
  private int depth;
  private int deepestSegments = 1;
  private long slots = MIN_CAPACITY;
  private int size;

  public ByteTable(long seed) {
    this.seed = seed;
    directory = new TableSegment[] {new TableSegment(owner, 0, MIN_CAPACITY)};
  }

  /** A table whose segments are split already for about so many entries. */
  public ByteTable(long seed, int expectedSize) {
    this.seed = seed;
    // A segment that is nearly full on average would often overflow.
    while (expectedSize >> depth > SEGMENT_CAPACITY * 3 / 4) {
      depth++;
    }
    int capacity = depth == 0 ? MIN_CAPACITY : capacityFor(depth, expectedSize >> depth);
    directory = new TableSegment[1 << depth];
    Arrays.setAll(directory, index -> new TableSegment(owner, depth, capacity));
    deepestSegments = directory.length;
    slots = (long) capacity << depth;
  }

  private ByteTable(ByteTable<E> original) {
    seed = original.seed;
    directory = original.directory.clone();
    depth = original.depth;
    deepestSegments = original.deepestSegments;
    slots = original.slots;
    size = original.size;
  }

  /** An equal table that shares this one's entries, in time proportional to a 500th of its size. */
  public ByteTable<E> fork() {
    owner = new Object();
    return new ByteTable<>(this);
  }

  /** It decides the order of the entries. */
  public long seed() {
    return seed;
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  /** The heap that the table takes, without its entries. */
  public long heapBytes() {
    return FIXED_BYTES + slots * SLOT_BYTES;
  }

  public @Nullable E get(byte[] key) {
    int hash = hash(key);
    TableSegment segment = directory[indexOf(hash)];
    int slot = segment.find(hash, key);
    return slot < 0 ? null : entryAt(segment, slot);
  }

  /**
   * For each of the first {@code count} keys, the first entry that has its hash, which is nearly
   * always its own. No entry is read, and the reads for different keys overlap.
   */
  public @Nullable Object[] likelyEntries(byte[][] keys, int count) {
    int[] hashes = new int[count];
    for (int i = 0; i < count; i++) {
      hashes[i] = hash(keys[i]);
    }
    int[] homeHashes = new int[count];
    @Nullable Object[] found = new Object[count];
    for (int i = 0; i < count; i++) {
      TableSegment segment = directory[indexOf(hashes[i])];
      int home = segment.homeOf(hashes[i]);
      homeHashes[i] = segment.hashes[home];
      found[i] = segment.entries[home];
    }
    for (int i = 0; i < count; i++) {
      if (homeHashes[i] != hashes[i]) {
        found[i] = directory[indexOf(hashes[i])].firstWith(hashes[i]);
      }
    }
    return found;
  }

  /** Stores an entry under its own key, and returns the one that it replaces. */
  public @Nullable E put(byte[] key, E entry) {
    int hash = hash(key);
    TableSegment segment = writable(hash);
    int slot = segment.find(hash, key);
    if (slot >= 0) {
      E previous = entryAt(segment, slot);
      segment.entries[slot] = entry;
      return previous;
    }
    while (segment.isFull()) {
      grow(hash, segment);
      segment = directory[indexOf(hash)];
    }
    segment.add(hash, entry);
    size++;
    return null;
  }

  public @Nullable E remove(byte[] key) {
    int hash = hash(key);
    int slot = directory[indexOf(hash)].find(hash, key);
    if (slot < 0) {
      return null;
    }
    TableSegment segment = writable(hash);
    E removed = entryAt(segment, slot);
    segment.removeAt(slot);
    size--;
    if (segment.size * 8 < segment.capacity()) {
      shrink(hash, segment);
    }
    return removed;
  }

  /** Visits every entry. The visitor must not change the table. */
  public void forEach(Consumer<? super E> visitor) {
    forEachWhile(
        entry -> {
          visitor.accept(entry);
          return true;
        });
  }

  /** Visits entries until the visitor returns false, and says whether it never did. */
  public boolean forEachWhile(Predicate<? super E> visitor) {
    for (int index = 0; index < directory.length; index += spanOf(directory[index])) {
      TableSegment segment = directory[index];
      for (int slot = 0; slot < segment.capacity(); slot++) {
        E entry = entryAt(segment, slot);
        if (entry != null && !visitor.test(entry)) {
          return false;
        }
      }
    }
    return true;
  }

  /**
   * Visits about {@code count} entries from {@code cursor} on, and returns the next cursor, or 0 at
   * the end. An entry present from the first call to the last is visited exactly once. The visitor
   * must not change the table.
   *
   * <p>A cursor is the next hash with its bits reversed. A step ends at a round hash, so cursors
   * are about as large as the table, and clients that parse them as an {@code int} work.
   */
  public long scan(long cursor, long count, Consumer<? super E> visitor) {
    long from = reversed(cursor);
    long wanted = from == 0 && count >= size ? Long.MAX_VALUE : count;
    while (from < HASH_LIMIT && wanted > 0) {
      TableSegment segment = directory[indexOf((int) from)];
      // One walk covers many home slots, since each walk has to go on to the end of a run of full
      // slots.
      int slot = segment.homeOf((int) from);
      int end = slot + (int) Math.min(wanted, segment.capacity() - slot);
      long grain = Math.max(1, (HASH_LIMIT >>> segment.depth) / SEGMENT_CAPACITY);
      long to = (segment.firstHashOf(end, (int) from) + grain - 1) & -grain;
      int homes = segment.homeOf((int) (to - 1)) - slot + 1;
      for (int walked = 0; walked < segment.capacity(); walked++, slot = segment.next(slot)) {
        E entry = entryAt(segment, slot);
        if (entry == null && walked >= homes - 1) {
          break;
        }
        long hash = Integer.toUnsignedLong(segment.hashes[slot]);
        if (entry != null && hash >= from && hash < to) {
          visitor.accept(entry);
          wanted--;
        }
      }
      from = to;
    }
    return reversed(from);
  }

  private static long reversed(long bits) {
    return Integer.toUnsignedLong(Integer.reverse((int) bits));
  }

  /** An entry of a table that is not empty, each with the same chance. */
  public E random(RandomGenerator random) {
    if (size == 0) {
      throw new IllegalStateException("the table is empty");
    }
    while (true) {
      int index = random.nextInt(directory.length);
      TableSegment segment = directory[index];
      // A segment counts once, however many directory places point at it.
      if ((index & (spanOf(segment) - 1)) == 0) {
        int slot = random.nextInt(depth == 0 ? segment.capacity() : SEGMENT_CAPACITY);
        E entry = slot < segment.capacity() ? entryAt(segment, slot) : null;
        if (entry != null) {
          return entry;
        }
      }
    }
  }

  private int hash(byte[] key) {
    int hash = ByteHash.of(seed, key, 0, key.length);
    return hash == TableSegment.NO_HASH ? 1 : hash;
  }

  private int indexOf(int hash) {
    return (int) (Integer.toUnsignedLong(hash) >>> (32 - depth));
  }

  private int spanOf(TableSegment segment) {
    return 1 << (depth - segment.depth);
  }

  @SuppressWarnings("unchecked") // Only an E is ever stored.
  private @Nullable E entryAt(TableSegment segment, int slot) {
    return (E) segment.entries[slot];
  }

  private TableSegment writable(int hash) {
    TableSegment segment = directory[indexOf(hash)];
    if (segment.owner != owner) {
      segment = segment.copyFor(owner);
      install(hash, segment);
    }
    return segment;
  }

  private void install(int hash, TableSegment segment) {
    int first = indexOf(hash) & -spanOf(segment);
    Arrays.fill(directory, first, first + spanOf(segment), segment);
  }

  private void grow(int hash, TableSegment full) {
    if (full.capacity() < SEGMENT_CAPACITY) {
      resize(
          hash, full, full.depth == 0 ? full.capacity() * 2 : capacityFor(full.depth, full.size));
      return;
    }
    if (full.depth == depth) {
      resizeDirectory(depth + 1);
    }
    int lowSize = full.countLow();
    TableSegment low =
        new TableSegment(owner, full.depth + 1, capacityFor(full.depth + 1, lowSize));
    TableSegment high =
        new TableSegment(owner, full.depth + 1, capacityFor(full.depth + 1, full.size - lowSize));
    int dividingBit = Integer.MIN_VALUE >>> full.depth;
    low.addAll(full, dividingBit, 0);
    high.addAll(full, dividingBit, dividingBit);
    install(hash & ~dividingBit, low);
    install(hash | dividingBit, high);
    slots += (long) low.capacity() + high.capacity() - full.capacity();
    deepestSegments += low.depth == depth ? 2 : 0;
  }

  /** A dense segment gets room for about an eighth more entries. */
  private static int capacityFor(int depth, int entries) {
    return depth < TableSegment.DENSE_DEPTH
        ? SEGMENT_CAPACITY
        : Math.max(SEGMENT_CAPACITY / 2, Math.min(entries * 13 / 10, SEGMENT_CAPACITY));
  }

  private void shrink(int hash, TableSegment sparse) {
    if (sparse.depth == 0) {
      if (sparse.capacity() > MIN_CAPACITY) {
        resize(hash, sparse, sparse.capacity() / 2);
      }
      return;
    }
    TableSegment sibling = directory[indexOf(hash) ^ spanOf(sparse)];
    int entries = sibling.size + sparse.size;
    if (sibling.depth != sparse.depth || entries > SEGMENT_CAPACITY / 2) {
      return;
    }
    int capacity = capacityFor(sparse.depth - 1, entries);
    TableSegment merged = new TableSegment(owner, sparse.depth - 1, capacity);
    merged.addAll(sparse, 0, 0);
    merged.addAll(sibling, 0, 0);
    install(hash, merged);
    slots += (long) capacity - sparse.capacity() - sibling.capacity();
    deepestSegments -= sparse.depth == depth ? 2 : 0;
    if (deepestSegments == 0) {
      resizeDirectory(depth - 1);
    }
    // Deleting in scan order leaves emptied neighbours that no later removal would visit.
    if (merged.depth > 0) {
      shrink(hash, merged);
    }
  }

  private void resize(int hash, TableSegment segment, int capacity) {
    TableSegment resized = new TableSegment(owner, segment.depth, capacity);
    resized.addAll(segment, 0, 0);
    install(hash, resized);
    slots += (long) capacity - segment.capacity();
  }

  private void resizeDirectory(int newDepth) {
    TableSegment[] resized = new TableSegment[1 << newDepth];
    deepestSegments = 0;
    for (int index = 0; index < resized.length; index++) {
      resized[index] = directory[newDepth > depth ? index / 2 : index * 2];
      deepestSegments += resized[index].depth == newDepth ? 1 : 0;
    }
    directory = resized;
    depth = newDepth;
  }
}
