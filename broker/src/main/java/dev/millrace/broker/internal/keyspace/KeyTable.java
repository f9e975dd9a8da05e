package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.HashValue;
import dev.millrace.broker.internal.types.StringValue;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A database's keys, with their timers and totals kept in step. What it stores under a key is an
 * {@link Entry}, or a packed array for a short string or a cold value with no deadline.
 */
final class KeyTable {
  final ByteTable<Object> keys;
  final TimerQueue<Entry> timers = new TimerQueue<>();
  final QueueNames queueNames = new QueueNames();

  /** The entries whose values remember finished work. */
  final Set<Entry> withHistory = new LinkedHashSet<>();

  final ColdTally cold;

  private final Changes changes;

  /**
   * Entries that were taken out of {@link #timers} when due: their keys were resting, or there was
   * no room.
   */
  final Set<Entry> parked = new LinkedHashSet<>();

  private @Nullable KeyUses uses;
  private long entryBytes;
  private long countedBytes;
  private long historyBytes;
  private int expiringKeys;
  private int hashesWithDeadlines;

  KeyTable(long seed, Changes changes) {
    this(new ByteTable<>(seed), changes);
  }

  KeyTable(ByteTable<Object> noKeys, Changes changes) {
    this.keys = noKeys;
    this.changes = changes;
    cold = new ColdTally(changes.cold);
  }

  @Nullable KeyUses uses() {
    return uses;
  }

  /** Sets the records of use, or counts them anew. */
  void keepUses(@Nullable KeyUses uses) {
    this.uses = uses;
    count();
  }

  /** Takes a table that is being dropped out of the memory total. */
  void discard() {
    changes.heapBytes -= countedBytes;
    changes.releasedBytes += countedBytes;
    changes.historyBytes -= historyBytes;
    cold.countTable(-1);
  }

  /** The reverse of {@link #discard}. */
  void reinstate() {
    changes.heapBytes += countedBytes;
    changes.historyBytes += historyBytes;
    cold.countTable(1);
  }

  int expiringKeys() {
    return expiringKeys;
  }

  int hashesWithDeadlines() {
    return hashesWithDeadlines;
  }

  void put(byte[] key, Object stored) {
    replace(keys.put(key, stored), stored);
    if (stored instanceof Entry entry) {
      expiringKeys += entry.hasDeadline() ? 1 : 0;
      queueNames.add(entry);
      refresh(entry);
    } else {
      entryBytes += StoredValues.heapBytesOf(stored);
      cold.count((byte[]) stored, 1);
      count();
    }
  }

  /** Stores a short string with no deadline. In place, it gives the collector nothing to do. */
  void putPacked(byte[] key, @Nullable Object previous, byte[] value) {
    if (previous instanceof byte[] packed
        && PackedEntry.valueLength(packed) == value.length
        && !PackedEntry.isMarked(packed)
        && !changes.preservesEntries()) {
      System.arraycopy(value, 0, packed, PackedEntry.valueOffset(packed), value.length);
    } else {
      put(key, PackedEntry.of(key, value));
    }
  }

  /** Gives a string's entry a new value and deadline in place, or else returns false. */
  boolean refill(@Nullable Object stored, byte[] value, long expiry) {
    if (!(stored instanceof Entry entry && entry.value instanceof StringValue string)
        || entry.open
        || changes.isFrozen(entry)) {
      return false;
    }
    string.refill(value);
    if (expiry == entry.expiresAtMillis) {
      // Among equal deadlines, the one that was set last comes last.
      timers.cancel(entry);
    } else if (expiry != Database.KEEP_EXPIRY) {
      setDeadline(entry, expiry);
    }
    refresh(entry);
    return true;
  }

  void remove(byte[] key) {
    replace(keys.remove(key), null);
    if (uses != null) {
      uses.remove(key);
    }
    count();
  }

  void setDeadline(Entry entry, long expiresAtMillis) {
    expiringKeys -= entry.hasDeadline() ? 1 : 0;
    entry.expiresAtMillis = expiresAtMillis;
    expiringKeys += entry.hasDeadline() ? 1 : 0;
  }

  /** Brings the memory total and the timer up to date with a changed entry. */
  void refresh(Entry entry) {
    queueNames.review(entry, changes.isForeignQueue);
    long bytes = entry.heapBytes();
    entryBytes += bytes - entry.countedBytes;
    changes.releasedBytes += Math.max(0, entry.countedBytes - bytes);
    cold.refresh(entry, bytes);
    entry.countedBytes = bytes;
    countHistory(entry, entry.value.historyBytes());
    count();
    countFieldDeadlines(
        entry, entry.value instanceof HashValue hash && hash.dueAtMillis() != TimerQueue.NEVER);
    long dueAtMillis = changes.quarantine.timerOf(entry);
    timers.schedule(entry, dueAtMillis);
    changes.earliestDueMillis = Math.min(changes.earliestDueMillis, dueAtMillis);
  }

  void park(Entry entry) {
    timers.cancel(entry);
    parked.add(entry);
  }

  void unpark() {
    parked.forEach(this::refresh);
    parked.clear();
  }

  private void count() {
    long useBytes = uses == null ? 0 : uses.heapBytes();
    long bytes = keys.isEmpty() ? 0 : keys.heapBytes() + entryBytes + useBytes;
    changes.heapBytes += bytes - countedBytes;
    changes.peakHeapBytes = Math.max(changes.peakHeapBytes, changes.heapBytes);
    countedBytes = bytes;
  }

  private void countFieldDeadlines(Entry entry, boolean present) {
    if (entry.countedFieldDeadlines != present) {
      entry.countedFieldDeadlines = present;
      hashesWithDeadlines += present ? 1 : -1;
    }
  }

  private void countHistory(Entry entry, long bytes) {
    long before = entry.countedHistoryBytes;
    if (bytes == before) {
      return;
    }
    entry.countedHistoryBytes = bytes;
    historyBytes += bytes - before;
    changes.historyBytes += bytes - before;
    if (before == 0) {
      withHistory.add(entry);
    } else if (bytes == 0) {
      withHistory.remove(entry);
    }
  }

  private void replace(@Nullable Object before, @Nullable Object now) {
    if (changes.savepoint != null) {
      changes.savepoint.noteReplacement(this, before, now);
    }
    changes.imageCopies.noteKeyTableChange();
    discount(before);
  }

  private void discount(@Nullable Object stored) {
    if (stored instanceof Entry entry) {
      if (!entry.removed) {
        changes.displace(entry);
        if (entry.listedAsQueue) {
          changes.cursorMarks.raise(entry);
        }
        changes.releasedBytes += entry.countedBytes;
      }
      entry.removed = true;
      entryBytes -= entry.countedBytes;
      countHistory(entry, 0);
      cold.discount(entry);
      expiringKeys -= entry.hasDeadline() ? 1 : 0;
      countFieldDeadlines(entry, false);
      queueNames.remove(entry);
      timers.cancel(entry);
      if (!parked.isEmpty()) {
        parked.remove(entry);
      }
    } else if (stored instanceof byte[] packed) {
      long bytes = Bytes.heapBytes(packed.length);
      entryBytes -= bytes;
      cold.count(packed, -1);
      changes.releasedBytes += bytes;
    }
  }
}
