package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.pubsub.Event;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Samples a few keys of each database, and deletes the one that the eviction policy ranks first. It
 * spares job queues, and keys that an expiry route is to deliver. Only the engine's holder may
 * call.
 */
public final class Evictor {
  /** Bounds the search among keys that must all be spared. The next search looks elsewhere. */
  private static final int MAX_VISITS = 512;

  /** A prime above every size, so that stepping by it visits each place once. */
  private static final long STRIDE = 2_654_435_761L;

  private final Keyspace keyspace;
  private final RandomGenerator random;

  private record Victim(Database database, Object stored, long score) {}

  private @Nullable Victim victim;
  private int visits;
  private int candidates;

  public Evictor(Keyspace keyspace, RandomGenerator random) {
    this.keyspace = keyspace;
    this.random = random;
  }

  /** Says whether it found a key. No command may be running. */
  public boolean evictOne() {
    EvictionPolicy policy = keyspace.usage().policy();
    if (policy.order() == EvictionPolicy.Order.NOEVICTION) {
      return false;
    }
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      sample(keyspace.database(index), policy);
    }
    Victim chosen = victim;
    victim = null;
    if (chosen == null) {
      return false;
    }
    Database database = chosen.database;
    byte[] key = PackedEntry.keyOf(chosen.stored);
    // A key that is due expires instead.
    if (database.contains(key)) {
      KeyWrites.delete(database, key);
      database.changes.stats.evictedKeys++;
      database.changes.publish(database.index(), key, Event.EVICTED);
    }
    keyspace.settle();
    return true;
  }

  private void sample(Database database, EvictionPolicy policy) {
    KeyTable table = database.table;
    int size = policy.onlyExpiring() ? table.timers.size() : table.keys.size();
    if (size == 0) {
      return;
    }
    visits = 0;
    candidates = 0;
    // The first timer is the nearest deadline.
    long start = policy.order() == EvictionPolicy.Order.TTL ? 0 : random.nextInt(size);
    while (candidates < policy.samples() && visits < Math.min(size, MAX_VISITS)) {
      if (policy.onlyExpiring()) {
        consider(database, table.timers.get((int) ((start + visits * STRIDE) % size)), policy);
      } else {
        database.evictionCursor =
            table.keys.scan(
                database.evictionCursor, 1, stored -> consider(database, stored, policy));
      }
    }
  }

  private void consider(Database database, Object stored, EvictionPolicy policy) {
    visits++;
    long deadlineMillis = Database.NO_EXPIRY;
    if (stored instanceof Entry entry) {
      if (!entry.value.isEvictable()) {
        return;
      }
      deadlineMillis = entry.expiresAtMillis;
    }
    byte[] key = PackedEntry.keyOf(stored);
    if (deadlineMillis == Database.NO_EXPIRY ? policy.onlyExpiring() : database.isRouted(key)) {
      return;
    }
    if (database.changes.isResting(key)) {
      return;
    }
    candidates++;
    Usage usage = keyspace.usage();
    long score =
        switch (policy.order()) {
          case LRU, LRM -> usage.idleMillis(database, key);
          case LFU -> Usage.MAX_FREQUENCY - usage.frequency(database, key);
          case TTL -> -deadlineMillis;
          case RANDOM, NOEVICTION -> random.nextLong();
        };
    if (victim == null || score > victim.score) {
      victim = new Victim(database, stored, score);
    }
  }
}
