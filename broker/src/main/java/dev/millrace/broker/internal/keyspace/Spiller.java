package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Chooses what moves to disk, and moves it. Each method returns the heap that it has freed. Only
 * the engine's holder may call, and only between steps.
 */
public final class Spiller {
  private static final int SWEEP_KEYS = 256;

  /** A sweep visits every key, so it waits until it can free this part of the heap in use. */
  private static final int SWEEP_FRACTION = 128;

  private final Keyspace keyspace;
  private final Changes changes;
  private final ColdData cold;
  private final BlockStore store;
  private final EffectWriter scratch = new EffectWriter();
  private final List<Object> found = new ArrayList<>();
  private int sweptDatabase;

  public Spiller(Keyspace keyspace, BlockStore store) {
    this.keyspace = keyspace;
    this.store = store;
    changes = keyspace.database(0).changes;
    cold = keyspace.coldData();
  }

  /**
   * Moves parts of large values until about {@code wantedBytes} are free.
   *
   * @param chosen says which values may give any
   * @param keptBytes how much of what could move each value keeps, for those who use its ends
   */
  public long spillParts(long wantedBytes, Predicate<Value> chosen, long keptBytes) {
    long freedBytes = 0;
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      for (Entry entry : nextWithParts(index, chosen, keptBytes, wantedBytes - freedBytes)) {
        long spillableBytes = entry.value.spillableBytes();
        // Less than a typical block is moved only if that is all there is to give.
        long portionBytes = Math.max(wantedBytes - freedBytes, 2L * BlockStore.TYPICAL_BYTES);
        freedBytes += spillPartsOf(entry, Math.max(keptBytes, spillableBytes - portionBytes));
      }
    }
    return freedBytes;
  }

  /** Whether so much could move whole that it is worth a search among all keys. */
  public boolean paysToSweep() {
    return cold.wholeBytes > changes.heapBytes / SWEEP_FRACTION;
  }

  /**
   * Moves small values whole until about {@code wantedBytes} are free, going on where it last
   * stopped. A key that was used since the sweep last passed it is spared until the next time.
   *
   * @param maxKeys about how many keys it may look at
   */
  public long spillWhole(long wantedBytes, long maxKeys) {
    long freedBytes = 0;
    long keysLeft = Math.min(maxKeys, 2 * (keysWorthSweeping() + SWEEP_KEYS));
    while (freedBytes < wantedBytes && keysLeft > 0 && cold.wholeBytes > 0) {
      Database db = keyspace.database(sweptDatabase);
      boolean done = db.table.cold.wholeBytes() == 0;
      // A sweep that failed has left keys here, which may have changed since.
      found.clear();
      if (!done) {
        db.spillCursor = db.table.keys.scan(db.spillCursor, SWEEP_KEYS, this::find);
        keysLeft -= Math.min(SWEEP_KEYS, db.size());
        done = db.spillCursor == 0;
      }
      for (int i = 0; i < found.size() && freedBytes < wantedBytes; i++) {
        byte[] key = PackedEntry.keyOf(found.get(i));
        if (!cold.forgetUse(key)) {
          freedBytes += spillWholeValue(db, key, found.get(i));
        }
      }
      found.clear();
      sweptDatabase = (sweptDatabase + (done ? 1 : 0)) % keyspace.databaseCount();
    }
    return freedBytes;
  }

  private long keysWorthSweeping() {
    long keys = 0;
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      KeyTable table = keyspace.database(index).table;
      keys += table.cold.wholeBytes() > 0 ? table.keys.size() : 0;
    }
    return keys;
  }

  /** Enough of a database's values to free the wanted bytes, those that gave longest ago first. */
  private List<Entry> nextWithParts(
      int database, Predicate<Value> chosen, long keptBytes, long wantedBytes) {
    ColdTally tally = keyspace.database(database).table.cold;
    if (wantedBytes <= 0 || tally.withParts.isEmpty()) {
      return List.of();
    }
    List<Entry> next = new ArrayList<>();
    List<Entry> spent = new ArrayList<>();
    long offeredBytes = 0;
    for (Entry entry : tally.withParts) {
      // With twice what it keeps, a value gives enough for a block of some size.
      long spillableBytes = entry.value.spillableBytes();
      if (!cold.paysToSpillParts(entry.value)) {
        spent.add(entry);
      } else if (spillableBytes >= 2 * keptBytes && chosen.test(entry.value)) {
        next.add(entry);
        offeredBytes += spillableBytes - keptBytes;
        if (offeredBytes >= wantedBytes) {
          break;
        }
      }
    }
    spent.forEach(tally::unlist);
    return next;
  }

  private long spillPartsOf(Entry listed, long keptBytes) {
    KeyTable table = listed.database.table;
    long heapBytes = changes.heapBytes;
    Entry entry = KeyWrites.unshare(listed.database, listed);
    // A value that fails, or frees nothing, is not asked again until it changes.
    table.cold.unlist(entry);
    entry.value.spill(store, keptBytes);
    table.refresh(entry);
    if (changes.heapBytes >= heapBytes) {
      table.cold.unlist(entry);
    }
    return noteFreed(heapBytes);
  }

  private void find(Object stored) {
    boolean pays =
        stored instanceof byte[] packed
            ? cold.wholeBytesOf(packed) > 0
            : ((Entry) stored).spillsWhole;
    if (pays) {
      found.add(stored);
    }
  }

  private long spillWholeValue(Database db, byte[] key, Object stored) {
    long heapBytes = changes.heapBytes;
    Value value = StoredValues.valueOf(stored, cold);
    BlockAddress address = ColdValue.write(value, store, scratch);
    cold.install(db, key, value.type(), address, StoredValues.deadlineOf(stored));
    return noteFreed(heapBytes);
  }

  private long noteFreed(long heapBytesBefore) {
    long freedBytes = Math.max(0, heapBytesBefore - changes.heapBytes);
    changes.noteSpilled(freedBytes);
    return freedBytes;
  }
}
