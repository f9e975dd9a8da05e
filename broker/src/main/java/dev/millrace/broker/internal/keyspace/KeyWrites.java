package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import org.jspecify.annotations.Nullable;

/**
 * Changes a database's table of keys, and records the effect of each change. It keeps the entries
 * that a snapshot or a savepoint shares as they are, by putting forks in their place.
 */
final class KeyWrites {
  private KeyWrites() {}

  static void delete(Database db, byte[] key) {
    db.changes.begin(Operation.DELETE, db.index(), key);
    db.table.remove(key);
    db.changes.keyChanged(db.index(), key);
  }

  static Entry create(Database db, byte[] key, Value value) {
    Entry entry = install(db, key, value, Database.NO_EXPIRY);
    db.changes.open(entry);
    db.changes.recordCreation(entry);
    db.changes.signals.created(db.index(), key);
    entry.changed = true;
    return entry;
  }

  /** The key's entry, made safe to change: unpacked, and shared with no snapshot. */
  static Entry open(Database db, byte[] key, Object stored) {
    Entry entry =
        stored instanceof Entry existing
            ? unshare(db, existing)
            : install(
                db, key, StoredValues.detachedCopy(stored, db.changes.cold), Database.NO_EXPIRY);
    db.changes.open(entry);
    return entry;
  }

  /** As {@link #open}, for a change to the value itself, which must then be in the heap. */
  static Value openValue(Database db, byte[] key, Object stored) {
    db.changes.cold.noteUse(key);
    return open(db, key, ColdData.isCold(stored) ? db.changes.cold.thaw(db, key, stored) : stored)
        .value;
  }

  /** The entry itself, or its fork if a snapshot or a savepoint shares it. */
  static Entry unshare(Database db, Entry entry) {
    if (!db.changes.isFrozen(entry)) {
      return entry;
    }
    db.changes.imageCopies.noteFork(entry);
    // Its fork takes its place, so the value is not displaced.
    entry.removed = true;
    return substitute(db, entry.key(), entry, entry.value.fork(), entry.expiresAtMillis);
  }

  /** Gives a key its value in another form, which is no change. Its timer keeps its turn. */
  static Entry substitute(
      Database db, byte[] key, @Nullable Object stored, Value value, long expiresAtMillis) {
    Entry entry = newEntry(db, key, value, expiresAtMillis);
    if (stored instanceof Entry existing) {
      db.table.timers.replace(existing, entry);
      if (existing.open) {
        entry.changed = existing.changed;
        db.changes.open(entry);
      }
    }
    db.table.put(key, entry);
    return entry;
  }

  /** Has the queue that came to this key number its events above those of the earlier ones. */
  static void passCursorMark(Database db, byte[] key) {
    if (db.table.keys.get(key) instanceof Entry entry) {
      long cursor = db.changes.cursorMarks.toPass(entry);
      if (cursor > 0) {
        open(db, key, entry).value.numberEventsAfter(cursor);
      }
    }
  }

  /** Completes a command's changes to an open entry, and deletes its key if it was emptied. */
  static void settle(Database db, Entry entry) {
    if (entry.value.isEmpty() && !db.changes.isReplaying()) {
      db.deleteAndAnnounce(entry.key());
    } else if (entry.changed) {
      db.table.refresh(entry);
      db.changes.valueChanged(db.index(), entry.key());
    } else if (entry.bookkeepingChanged) {
      db.table.refresh(entry);
      db.changes.bookkeepingChanged(db.index(), entry.key());
    } else if (db.changes.isReplaying()) {
      // An effect that only snapshots hold adds to its value without recording a change.
      db.table.refresh(entry);
    }
  }

  static void createWhole(Database db, byte[] key, Value value) {
    Entry entry = create(db, key, value);
    if (db.changes.isRecording()) {
      value.describe(entry);
    }
  }

  static void putString(
      Database db, byte[] key, @Nullable Object previous, byte[] value, long expiry) {
    long expiresAtMillis =
        expiry == Database.KEEP_EXPIRY ? StoredValues.deadlineOf(previous) : expiry;
    db.changes
        .begin(Operation.SET_STRING, db.index(), key)
        .putBytes(value)
        .putLong(expiresAtMillis);
    db.changes.cold.noteUse(key);
    boolean isShort = PackedEntry.fits(key, value.length);
    if (isShort && expiresAtMillis == Database.NO_EXPIRY) {
      db.table.putPacked(key, previous, value);
    } else if (!isShort || !db.table.refill(previous, value, expiry)) {
      install(db, key, new StringValue(value), expiresAtMillis);
    }
    db.changes.keyChanged(db.index(), key);
  }

  /** Moves or copies a value to the target key. For a move, the caller removes the source. */
  static void transfer(Database db, int operation, byte[] key, Database target, byte[] targetKey) {
    db.changes.settle();
    Object stored = db.require(key);
    db.changes.begin(operation, db.index(), key).putLong(target.index()).putBytes(targetKey);
    Value value =
        operation == Operation.MOVE && stored instanceof Entry entry && !db.changes.isFrozen(entry)
            ? entry.value
            : StoredValues.detachedCopy(stored, db.changes.cold);
    if (stored instanceof byte[] packed
        && !PackedEntry.isMarked(packed)
        && PackedEntry.fits(targetKey, PackedEntry.valueLength(packed))) {
      target.table.put(targetKey, PackedEntry.of(targetKey, ((StringValue) value).toBytes()));
    } else {
      install(target, targetKey, value, StoredValues.deadlineOf(stored));
    }
    db.changes.keyChanged(target.index(), targetKey);
    db.changes.publish(target.index(), targetKey, Event.NEW);
  }

  /** Copies an overdue entry's value to a free key with no deadline, and announces nothing. */
  static void copyOverdue(Database db, Entry entry, byte[] targetKey) {
    db.changes.deselect();
    db.changes
        .begin(Operation.COPY, db.index(), entry.key())
        .putLong(db.index())
        .putBytes(targetKey);
    db.changes.begin(Operation.EXPIRE_AT, db.index(), targetKey).putLong(Database.NO_EXPIRY);
    install(db, targetKey, entry.value.fork(), Database.NO_EXPIRY);
    db.changes.keyChanged(db.index(), targetKey);
  }

  static Entry install(Database db, byte[] key, Value value, long expiresAtMillis) {
    Entry entry = newEntry(db, key, value, expiresAtMillis);
    db.table.put(key, entry);
    db.changes.displace(entry);
    if (entry.listedAsQueue) {
      db.changes.arrive(entry);
    }
    return entry;
  }

  private static Entry newEntry(Database db, byte[] key, Value value, long expiresAtMillis) {
    return new Entry(db, key, value, expiresAtMillis, db.changes.generation());
  }

  /** Gives an empty database a table of this seed and size. */
  static void shapeTable(Database db, long seed, int keys) {
    if (!db.table.keys.isEmpty()) {
      throw new IllegalArgumentException("a table's shape comes after its keys");
    }
    db.table.discard();
    db.table = new KeyTable(new ByteTable<>(seed, keys), db.changes);
  }

  static void flush(Database db) {
    db.changes.settle();
    KeyTable old = db.table;
    old.queueNames.forEachOwn(db.changes.cursorMarks::raise);
    old.discard();
    db.changes.onRollBack(
        () -> {
          db.table.discard();
          db.table = old;
          old.reinstate();
        });
    if (!old.keys.isEmpty()) {
      db.changes.begin(Operation.FLUSH).putLong(db.index());
    }
    // Even if it was empty, so that the order of keys from now on depends only on the seed.
    db.table = new KeyTable(db.random.nextLong(), db.changes);
    db.changes.keysChanged(db.index(), key -> old.keys.get(key) != null);
  }
}
