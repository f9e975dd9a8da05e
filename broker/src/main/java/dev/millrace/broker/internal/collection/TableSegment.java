package dev.millrace.broker.internal.collection;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link ByteTable} whose hashes share their first {@code depth} bits. It probes
 * linearly from the slot that the next bits name, so slots follow hash order.
 */
final class TableSegment {
  /** Marks an empty slot; no key hashes to it. */
  static final int NO_HASH = 0;

  /**
   * From this depth on, which is about 100,000 entries, segments are kept fuller and grow in small
   * steps. That saves memory where it counts, and costs more copying.
   */
  static final int DENSE_DEPTH = 8;

  final Object owner;
  final int depth;
  final int[] hashes;
  final @Nullable Object[] entries;
  int size;

  TableSegment(Object owner, int depth, int capacity) {
    this(owner, depth, new int[capacity], new Object[capacity], 0);
  }

  private TableSegment(
      Object owner, int depth, int[] hashes, @Nullable Object[] entries, int size) {
    this.owner = owner;
    this.depth = depth;
    this.hashes = hashes;
    this.entries = entries;
    this.size = size;
  }

  TableSegment copyFor(Object newOwner) {
    return new TableSegment(newOwner, depth, hashes.clone(), entries.clone(), size);
  }

  int capacity() {
    return hashes.length;
  }

  boolean isFull() {
    return depth < DENSE_DEPTH ? size * 5 >= capacity() * 4 : size * 8 >= capacity() * 7;
  }

  /** The <em>home</em> of a hash, which is the slot where the search for it begins. */
  int homeOf(int hash) {
    return (int) ((Integer.toUnsignedLong(hash << depth) * hashes.length) >>> Integer.SIZE);
  }

  /**
   * The least unsigned hash whose home is this slot or a later one, in the segment of {@code hash}.
   */
  long firstHashOf(int home, int hash) {
    int ownBits = Integer.SIZE - depth;
    long first = Integer.toUnsignedLong(hash) >>> ownBits << ownBits;
    return first + (((long) home << ownBits) + hashes.length - 1) / hashes.length;
  }

  int next(int slot) {
    return slot + 1 == hashes.length ? 0 : slot + 1;
  }

  /** How many entries would go to the low half in a split. */
  int countLow() {
    int low = 0;
    for (int hash : hashes) {
      low += hash != NO_HASH && hash << depth >= 0 ? 1 : 0;
    }
    return low;
  }

  /** The key's slot, or else the complement of the empty slot where it belongs. */
  int find(int hash, byte[] key) {
    for (int slot = homeOf(hash); ; slot = next(slot)) {
      int found = hashes[slot];
      if (found == hash && hasKey(entries[slot], key)) {
        return slot;
      }
      if (found == NO_HASH) {
        return ~slot;
      }
    }
  }

  @Nullable Object firstWith(int hash) {
    int slot = homeOf(hash);
    while (hashes[slot] != hash && hashes[slot] != NO_HASH) {
      slot = next(slot);
    }
    return entries[slot];
  }

  /** Adds an entry whose key is known to be absent. */
  void add(int hash, @Nullable Object entry) {
    addFrom(homeOf(hash), hash, entry);
  }

  /** Empties a slot, and moves back the entries that had probed past it. */
  void removeAt(int slot) {
    int gap = slot;
    for (int probe = next(gap); hashes[probe] != NO_HASH; probe = next(probe)) {
      if (distance(homeOf(hashes[probe]), probe) >= distance(gap, probe)) {
        hashes[gap] = hashes[probe];
        entries[gap] = entries[probe];
        gap = probe;
      }
    }
    hashes[gap] = NO_HASH;
    entries[gap] = null;
    size--;
  }

  /** Adds the entries of another segment whose hashes have {@code bits} under {@code mask}. */
  void addAll(TableSegment source, int mask, int bits) {
    // They come nearly in order, so most can skip the run of full slots that the last one ended.
    int runStart = 0;
    int runEnd = 0;
    for (int from = 0; from < source.hashes.length; from++) {
      int hash = source.hashes[from];
      if (hash != NO_HASH && (hash & mask) == bits) {
        int home = homeOf(hash);
        boolean isInRun = home >= runStart && home <= runEnd;
        runStart = isInRun ? runStart : home;
        runEnd = addFrom(isInRun ? runEnd : home, hash, source.entries[from]);
      }
    }
  }

  private int addFrom(int first, int hash, @Nullable Object entry) {
    int slot = first;
    while (hashes[slot] != NO_HASH) {
      slot = next(slot);
    }
    hashes[slot] = hash;
    entries[slot] = entry;
    size++;
    return slot;
  }

  private int distance(int from, int to) {
    return to >= from ? to - from : to - from + hashes.length;
  }

  private static boolean hasKey(@Nullable Object entry, byte[] key) {
    return entry instanceof byte[] packed
        ? PackedEntry.hasKey(packed, key)
        : entry instanceof Keyed keyed && Arrays.equals(keyed.key(), key);
  }
}
