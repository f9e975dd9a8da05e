package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.keyspace.Keyspace;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Which sessions have {@code WATCH}ed which keys. */
public final class Watches implements KeyListener {
  private static final int WATCH_BYTES = Heap.objectBytes(200);

  private final Keyspace keyspace;
  private final KeyIndex<WatchedKey> watched;

  /** During a trial, the sessions that it has disturbed. */
  private @Nullable List<Session> disturbedSinceMark;

  static final class WatchedKey extends Keyed {
    private final int database;
    private final Set<Session> sessions = new HashSet<>(2);

    private WatchedKey(int database, byte[] key) {
      super(key);
      this.database = database;
    }
  }

  Watches(Keyspace keyspace, RandomGenerator seeds) {
    this.keyspace = keyspace;
    this.watched = new KeyIndex<>(seeds);
  }

  public void watch(Session session, byte[] key) {
    int database = session.databaseIndex();
    // A key that is already due goes now, so that its going does not count as a change.
    keyspace.database(database).contains(key);
    WatchedKey watchedKey = watched.get(database, key);
    if (watchedKey == null) {
      watchedKey = new WatchedKey(database, key);
      watched.add(database, watchedKey);
    }
    if (watchedKey.sessions.add(session)) {
      if (session.watchedKeys.isEmpty()) {
        session.watchedKeys = new ArrayList<>();
      }
      session.watchedKeys.add(watchedKey);
      session.watchedBytes += WATCH_BYTES + (long) key.length;
    }
  }

  /** Whether a key that the session watches has changed or come due. */
  public boolean isDisturbed(Session session) {
    for (WatchedKey watchedKey : session.watchedKeys) {
      keyspace.database(watchedKey.database).contains(watchedKey.key());
    }
    return session.watchedKeyChanged;
  }

  public void forget(Session session) {
    for (WatchedKey watchedKey : session.watchedKeys) {
      watchedKey.sessions.remove(session);
      if (watchedKey.sessions.isEmpty()) {
        watched.remove(watchedKey.database, watchedKey);
      }
    }
    session.watchedKeys = List.of();
    session.watchedBytes = 0;
    session.watchedKeyChanged = false;
  }

  /** How many distinct keys are watched. */
  public int keyCount() {
    return watched.size();
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    WatchedKey watchedKey = watched.get(database, key);
    if (watchedKey != null) {
      markChanged(watchedKey);
    }
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    watched.forEach(database, affected, this::markChanged);
  }

  void mark() {
    disturbedSinceMark = new ArrayList<>();
  }

  void dropMark() {
    disturbedSinceMark = null;
  }

  /** The changes since {@link #mark} were undone, so they fail no transaction. */
  void returnToMark() {
    if (disturbedSinceMark != null) {
      disturbedSinceMark.forEach(session -> session.watchedKeyChanged = false);
    }
    dropMark();
  }

  private void markChanged(WatchedKey watchedKey) {
    for (Session session : watchedKey.sessions) {
      if (disturbedSinceMark != null && !session.watchedKeyChanged) {
        disturbedSinceMark.add(session);
      }
      session.watchedKeyChanged = true;
    }
  }
}
