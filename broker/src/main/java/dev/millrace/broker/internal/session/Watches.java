package dev.millrace.broker.internal.session;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.keyspace.KeyIndex;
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

  /** During a trial, the watchers that it has made dirty. */
  private @Nullable List<Watcher> dirtiedSinceMark;

  /** The keys that one session watches. */
  static final class Watcher {
    private final List<WatchedKey> keys = new ArrayList<>();
    private long heapBytes;
    private boolean dirty;

    int keyCount() {
      return keys.size();
    }

    long heapBytes() {
      return heapBytes;
    }
  }

  private static final class WatchedKey extends Keyed {
    private final int database;
    private final Set<Watcher> watchers = new HashSet<>(2);

    private WatchedKey(int database, byte[] key) {
      super(key);
      this.database = database;
    }
  }

  public Watches(Keyspace keyspace, RandomGenerator seeds) {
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
    if (session.watcher == null) {
      session.watcher = new Watcher();
    }
    Watcher watcher = session.watcher;
    if (watchedKey.watchers.add(watcher)) {
      watcher.keys.add(watchedKey);
      watcher.heapBytes += WATCH_BYTES + (long) key.length;
    }
  }

  /** Whether a key that the session watches has changed or come due. */
  public boolean isDirty(Session session) {
    Watcher watcher = session.watcher;
    if (watcher == null) {
      return false;
    }
    // Looking at a key expires it if it is due.
    for (WatchedKey watchedKey : watcher.keys) {
      keyspace.database(watchedKey.database).contains(watchedKey.key());
    }
    return watcher.dirty;
  }

  public void forget(Session session) {
    Watcher watcher = session.watcher;
    if (watcher == null) {
      return;
    }
    for (WatchedKey watchedKey : watcher.keys) {
      watchedKey.watchers.remove(watcher);
      if (watchedKey.watchers.isEmpty()) {
        watched.remove(watchedKey.database, watchedKey);
      }
    }
    session.watcher = null;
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

  /** Begins to note which sessions are made dirty, in case the running step is undone. */
  public void mark() {
    dirtiedSinceMark = new ArrayList<>();
  }

  public void dropMark() {
    dirtiedSinceMark = null;
  }

  /** The changes since {@link #mark} were undone, so they fail no transaction. */
  public void returnToMark() {
    if (dirtiedSinceMark != null) {
      dirtiedSinceMark.forEach(watcher -> watcher.dirty = false);
    }
    dropMark();
  }

  private void markChanged(WatchedKey watchedKey) {
    for (Watcher watcher : watchedKey.watchers) {
      if (dirtiedSinceMark != null && !watcher.dirty) {
        dirtiedSinceMark.add(watcher);
      }
      watcher.dirty = true;
    }
  }
}
