package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.effect.RecordTooLarge;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.types.Value;
import org.jspecify.annotations.Nullable;

/** Says when a key has expired, and deletes it or hands it to its expiry route. */
final class KeyExpiry {
  private KeyExpiry() {}

  static boolean isExpired(Database db, Object stored) {
    return stored instanceof Entry entry
        && isOverdue(db, entry)
        && !db.changes.quarantine.keepsPastDeadline(entry);
  }

  static boolean isOverdue(Database db, Entry entry) {
    return entry.hasDeadline()
        && !db.changes.isReplaying()
        && db.stepClock.hasPassed(entry.expiresAtMillis);
  }

  /** Deletes an overdue key, and says whether an expiry route took its value. */
  static boolean expire(Database db, Entry entry) {
    byte[] key = entry.key();
    try {
      ExpiryRouter router = db.isRouted(key) ? db.changes.router : null;
      // A damaged block must be met before anything has changed.
      Value value = router == null ? entry.value : ColdValue.load(entry.value);
      // A value with parts on disk may be too large for a record, so it is copied by its key. A
      // slot
      // move cannot follow such a copy, because the two keys may be in different slots.
      byte[] keptAt =
          router != null && value.diskBytes() > 0 && db.changes.export == null
              ? router.placeFor(db, key)
              : null;
      if (keptAt != null) {
        if (entry.removed) {
          // The search has expired another key, whose route has met this one.
          return true;
        }
        KeyWrites.copyOverdue(db, entry, keptAt);
      }
      db.changes.keyExpiring(key);
      KeyWrites.delete(db, key);
      db.changes.stats.expiredKeys++;
      db.changes.publish(db.index(), key, Event.EXPIRED);
      if (router == null) {
        return false;
      }
      router.route(db, key, value, keptAt);
      return true;
    } catch (RecordTooLarge ofTheWholeStep) {
      throw ofTheWholeStep;
    } catch (RuntimeException | Error failure) {
      // A durable broker reloads the value after a failure. Any other has to put it back here.
      if (db.table.keys.get(key) == null && !db.changes.isRecording()) {
        KeyWrites.install(db, key, entry.value, entry.expiresAtMillis);
      }
      throw db.changes.quarantine.setAside(db, key, db.stepClock.nowMillis(), failure);
    }
  }

  /** Expires an entry that a lookup has found overdue, and returns what its key holds then. */
  static @Nullable Object expireOnLookup(Database db, byte[] key, Entry entry) {
    boolean waitsForRoom =
        db.changes.postponesRoutes && db.changes.savepoint == null && db.isRouted(key);
    if (db.changes.readOnly || waitsForRoom || db.changes.isHidden(key)) {
      return null;
    }
    // A route may put its queue under the very key that expired.
    return expire(db, entry) ? db.table.keys.get(key) : null;
  }
}
