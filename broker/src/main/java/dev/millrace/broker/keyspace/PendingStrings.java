package dev.millrace.broker.keyspace;

import org.jspecify.annotations.Nullable;

/** A few replayed strings, which are stored together so that a {@link Lookahead} can serve them. */
final class PendingStrings {
  private final Lookahead lookahead = new Lookahead();
  private final byte[][] keys = new byte[Lookahead.KEYS][];
  private final byte[][] values = new byte[Lookahead.KEYS][];
  private final long[] deadlines = new long[Lookahead.KEYS];
  private @Nullable Database database;
  private int count;

  void add(Database target, byte[] key, byte[] value, long expiresAtMillis) {
    if (target != database || count == keys.length) {
      store();
      database = target;
    }
    keys[count] = key;
    values[count] = value;
    deadlines[count++] = expiresAtMillis;
  }

  /** Call it before any other effect is applied. */
  void store() {
    if (count == 0 || database == null) {
      return;
    }
    lookahead.fetch(database, keys, count);
    for (int i = 0; i < count; i++) {
      database.setString(keys[i], values[i], deadlines[i]);
    }
    count = 0;
  }
}
