package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.timer.Timer;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.Value;

/**
 * A key with its value and deadline. The value reports its changes here. A short string without a
 * deadline has no such object, and is stored as one packed array.
 */
final class Entry extends Keyed implements Timer, EffectSink {
  static final int OBJECT_BYTES = Heap.objectBytes(72);
  private static final int TIMER_BYTES = Heap.objectBytes(24);
  private static final int LISTING_BYTES = Heap.objectBytes(40);

  final Database database;
  final Value value;

  /** The snapshot generation that it was made in; see {@link Changes#isFrozen}. */
  final int generation;

  long expiresAtMillis;

  /** What the database's memory total holds for this key. */
  long countedBytes;

  long countedHistoryBytes;
  long countedDiskBytes;

  // How the table's ColdTally has this key.
  boolean spillsWhole;
  boolean listedWithParts;

  /** Whether the database counts this among its hashes with deadlines. */
  boolean countedFieldDeadlines;

  /** Taken for writing by the running command. */
  boolean open;

  boolean changed;
  boolean bookkeepingChanged;
  boolean removed;
  boolean listedAsQueue;
  private int place = UNSCHEDULED;

  Entry(Database database, byte[] key, Value value, long expiresAtMillis, int generation) {
    super(key);
    this.database = database;
    this.value = value;
    this.expiresAtMillis = expiresAtMillis;
    this.generation = generation;
    value.attach(this);
  }

  /** An equal entry, for a table that has dropped this one. A snapshot may still be reading it. */
  Entry revive() {
    return new Entry(database, key(), value, expiresAtMillis, generation);
  }

  boolean hasDeadline() {
    return expiresAtMillis != Database.NO_EXPIRY;
  }

  long dueAtMillis() {
    return Math.min(hasDeadline() ? expiresAtMillis : TimerQueue.NEVER, value.dueAtMillis());
  }

  long heapBytes() {
    int indexBytes = (hasDeadline() ? TIMER_BYTES : 0) + (listedAsQueue ? LISTING_BYTES : 0);
    return value.heapBytes() + OBJECT_BYTES + indexBytes + Bytes.heapBytes(key().length);
  }

  @Override
  public EffectWriter begin(int operation) {
    changed = true;
    return beginBookkeeping(operation);
  }

  @Override
  public EffectWriter beginBookkeeping(int operation) {
    if (!open) {
      throw new IllegalStateException("a value was changed without being taken for writing");
    }
    bookkeepingChanged = true;
    return database.changes.beginOnValue(this, operation);
  }

  @Override
  public void mayCopy(long bytes) {
    database.changes.imageCopies.noteChange(this, bytes);
  }

  @Override
  public int place() {
    return place;
  }

  @Override
  public void place(int place) {
    this.place = place;
  }

  @Override
  public void signal(Object topic, long position) {
    database.changes.signals.signalled(database.index(), key(), topic, position);
  }

  @Override
  public void signalLevel(Comparable<?> level) {
    database.changes.signals.reached(database.index(), key(), level);
  }
}
