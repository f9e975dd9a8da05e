package dev.millrace.server.junit;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.Scheduler;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Copies of keys, to be put back any number of times. Only the engine's holder may call. */
final class SavedKeys {
  /** A key's name has one byte in each char. */
  record Name(int database, String key) {}

  private record Kept(Value value, long ttlMillis) {}

  private final Map<Name, Kept> keys = new LinkedHashMap<>();

  /** These keys, but with the chosen ones as the keyspace now has or lacks them. */
  SavedKeys updated(Keyspace keyspace, Predicate<Name> chosen) {
    SavedKeys next = new SavedKeys();
    next.keys.putAll(keys);
    next.keys.keySet().removeIf(chosen);
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      Database db = keyspace.database(index);
      List<byte[]> present = new ArrayList<>();
      db.keys().forEach(present::add);
      for (byte[] key : present) {
        Name name = new Name(index, Bytes.text(key));
        if (chosen.test(name)) {
          long expiry = db.expiresAtMillis(key);
          long ttlMillis =
              expiry == Database.NO_EXPIRY
                  ? expiry
                  : Math.max(1, expiry - keyspace.stepClock().nowMillis());
          next.keys.put(name, new Kept(db.copyInHeap(key), ttlMillis));
        }
      }
    }
    return next;
  }

  /**
   * Replaces every key in one step, so that a blocked reader never finds its stream or group gone.
   * TTLs and schedules start over, since a test should not depend on how long others took.
   */
  void restore(Keyspace keyspace) {
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      keyspace.database(index).flush();
    }
    long nowMillis = keyspace.stepClock().nowMillis();
    keys.forEach(
        (name, kept) -> {
          Value value = kept.value().fork();
          if (value instanceof JobQueue queue) {
            Scheduler.startOver(queue, nowMillis);
          }
          long ttlMillis = kept.ttlMillis();
          keyspace
              .database(name.database())
              .put(
                  Bytes.of(name.key()),
                  value,
                  ttlMillis == Database.NO_EXPIRY ? ttlMillis : nowMillis + ttlMillis);
        });
  }
}
