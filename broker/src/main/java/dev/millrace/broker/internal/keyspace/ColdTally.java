package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.collection.PackedEntry;
import java.util.LinkedHashSet;
import java.util.Set;

/** What one table of keys has on disk and could move there, as its part of {@link ColdData}. */
final class ColdTally {
  /** The entries whose values have parts to spill, or had since the spiller last looked. */
  final Set<Entry> withParts = new LinkedHashSet<>();

  private final ColdData total;
  private long diskBytes;
  private long wholeBytes;

  ColdTally(ColdData total) {
    this.total = total;
  }

  /** The heap of the keys that could spill whole. */
  long wholeBytes() {
    return wholeBytes;
  }

  /** Follows an entry that is new or has changed, before its counted bytes become these. */
  void refresh(Entry entry, long heapBytes) {
    if (total.store() == null) {
      return;
    }
    boolean spillsWhole = total.paysToSpillWhole(entry, heapBytes);
    long onDisk = entry.value.diskBytes();
    add(
        onDisk - entry.countedDiskBytes,
        (spillsWhole ? heapBytes : 0) - (entry.spillsWhole ? entry.countedBytes : 0));
    entry.countedDiskBytes = onDisk;
    entry.spillsWhole = spillsWhole;
    if (!entry.listedWithParts && total.paysToSpillParts(entry.value)) {
      entry.listedWithParts = true;
      withParts.add(entry);
    }
  }

  void discount(Entry entry) {
    add(-entry.countedDiskBytes, entry.spillsWhole ? -entry.countedBytes : 0);
    unlist(entry);
  }

  void unlist(Entry entry) {
    if (entry.listedWithParts) {
      entry.listedWithParts = false;
      withParts.remove(entry);
    }
  }

  /** Counts a packed entry in with a sign of 1, and out with -1. */
  void count(byte[] packed, int sign) {
    if (total.store() != null) {
      long onDisk = PackedEntry.isMarked(packed) ? Block.lengthAtEndOf(packed) : 0;
      add(sign * onDisk, sign * total.wholeBytesOf(packed));
    }
  }

  /** Counts the whole table in with a sign of 1, and out with -1. */
  void countTable(int sign) {
    total.diskBytes += sign * diskBytes;
    total.wholeBytes += sign * wholeBytes;
  }

  private void add(long onDisk, long whole) {
    diskBytes += onDisk;
    wholeBytes += whole;
    total.diskBytes += onDisk;
    total.wholeBytes += whole;
  }
}
