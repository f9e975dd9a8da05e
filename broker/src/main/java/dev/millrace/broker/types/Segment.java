package dev.millrace.broker.types;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The part of a {@link ByteTable} whose hashes share their first {@code depth} bits. It probes
 * linearly from the slot that the next bits name, so slots follow hash order.
 */
final class Segment {
  /** Marks an empty slot; no key hashes to it. */
  static final int NO_HASH = 0;

  final Object owner;
  final int depth;
  final int[] hashes;
  final @Nullable Object[] entries;
  private final int slotShift;
  int size;

  Segment(Object owner, int depth, int capacity) {
    this(owner, depth, new int[capacity], new Object[capacity], 0);
  }

  private Segment(Object owner, int depth, int[] hashes, @Nullable Object[] entries, int size) {
    this.owner = owner;
    this.depth = depth;
    this.hashes = hashes;
    this.entries = entries;
    this.slotShift = Integer.numberOfLeadingZeros(hashes.length) + 1;
    this.size = size;
  }

  Segment copyFor(Object newOwner) {
    return new Segment(newOwner, depth, hashes.clone(), entries.clone(), size);
  }

  int capacity() {
    return hashes.length;
  }

  boolean isFull() {
    return size * 5 >= capacity() * 4;
  }

  int homeOf(int hash) {
    return (hash << depth) >>> slotShift;
  }

  /** How many hash values share one home slot. */
  long hashesPerSlot() {
    return 1L << Math.max(slotShift - depth, 0);
  }

  int next(int slot) {
    return (slot + 1) & (hashes.length - 1);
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

  /** Adds an entry whose key is known to be absent. */
  void add(int hash, @Nullable Object entry) {
    int slot = homeOf(hash);
    while (hashes[slot] != NO_HASH) {
      slot = next(slot);
    }
    hashes[slot] = hash;
    entries[slot] = entry;
    size++;
  }

  /** Empties a slot, and moves back the entries that had probed past it. */
  void removeAt(int slot) {
    int mask = hashes.length - 1;
    int gap = slot;
    for (int probe = next(gap); hashes[probe] != NO_HASH; probe = next(probe)) {
      if (((probe - homeOf(hashes[probe])) & mask) >= ((probe - gap) & mask)) {
        hashes[gap] = hashes[probe];
        entries[gap] = entries[probe];
        gap = probe;
      }
    }
    hashes[gap] = NO_HASH;
    entries[gap] = null;
    size--;
  }

  /**
   * Adds each entry to {@code low} or {@code high}, by the first hash bit after the shared ones.
   */
  void copyInto(Segment low, Segment high) {
    for (int slot = 0; slot < hashes.length; slot++) {
      int hash = hashes[slot];
      if (hash != NO_HASH) {
        (hash << depth < 0 ? high : low).add(hash, entries[slot]);
      }
    }
  }

  private static boolean hasKey(@Nullable Object entry, byte[] key) {
    return entry instanceof byte[] packed
        ? Packed.hasKey(packed, key)
        : entry instanceof Keyed keyed && Arrays.equals(keyed.key(), key);
  }
}
