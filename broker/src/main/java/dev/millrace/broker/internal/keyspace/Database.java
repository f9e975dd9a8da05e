package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One numbered database, as handlers use it. Only the engine's holder may call.
 *
 * <p>A handler takes a value with {@link #read} or {@link #write}, calls its methods, and names
 * what happened with {@link #announce}. Journalling, {@code WATCH}, wake-ups, timers and memory
 * totals follow from the change itself. A value is valid until the command ends or its key is next
 * written. Every lookup first expires the key if it is due.
 *
 * <p>A small string, hash or list may have moved to disk whole. A lookup that does not read the
 * disk then gives a <i>stand-in</i>, which knows its type and size, but is not of the type's class.
 */
public final class Database {
  /** The deadline of a key that has none. */
  public static final long NO_EXPIRY = -1;

  /** Asks {@link #setString} to leave the deadline as it is. */
  public static final long KEEP_EXPIRY = -2;

  final Changes changes;
  KeyTable table;
  final StepClock stepClock;
  final RandomGenerator random;
  private int index;

  // Where the searches for keys to evict and for values to spill go on.
  long evictionCursor;
  long spillCursor;

  Database(int index, Changes changes, StepClock stepClock, RandomGenerator random) {
    this.index = index;
    this.changes = changes;
    this.stepClock = stepClock;
    this.random = random;
    this.table = new KeyTable(random.nextLong(), changes);
  }

  public int index() {
    return index;
  }

  public int size() {
    return table.keys.size();
  }

  public int expiringKeys() {
    return table.expiringKeys();
  }

  public int hashesWithDeadlines() {
    return table.hashesWithDeadlines();
  }

  /** An estimate of what an existing key takes with its value, in the heap and on disk. */
  public long storedBytes(byte[] key) {
    Object stored = require(key);
    return StoredValues.heapBytesOf(stored) + valueOf(stored).diskBytes();
  }

  /** Looks a key up for a reading command: it counts a hit or a miss, and announces a miss. */
  public @Nullable Value read(byte[] key) {
    Object stored = findCounting(key);
    return stored == null ? null : load(key, stored);
  }

  /** As {@link #read(byte[])}, but throws {@code WRONGTYPE} for a value of another type. */
  public <V extends Value> @Nullable V read(byte[] key, ValueType<V> type) {
    Object stored = findCounting(key);
    return stored == null ? null : load(key, stored, type);
  }

  /** As {@link #read(byte[])}, but a value of another type gives null. */
  public <V extends Value> @Nullable V readIf(byte[] key, ValueType<V> type) {
    Object stored = findCounting(key);
    return stored != null && holds(stored, type) ? cast(load(key, stored), type) : null;
  }

  /** As {@link #read(byte[])}, but it does not read the disk, and so may give a stand-in. */
  public @Nullable Value inspect(byte[] key) {
    Object stored = findCounting(key);
    return stored == null ? null : valueOf(stored);
  }

  /** The length of a string, or 0 if the key is missing. It is a read, but not of the disk. */
  public int stringLength(byte[] key) {
    Value value = inspect(key);
    if (value instanceof ColdValue cold && cold.type().code() == StringValue.TYPE.code()) {
      return cold.block.length();
    }
    return value == null ? 0 : cast(value, StringValue.TYPE).length();
  }

  /** As {@link #inspect}, without counting a hit or a miss. */
  public @Nullable Value lookup(byte[] key) {
    Object stored = find(key);
    return stored == null ? null : valueOf(stored);
  }

  /**
   * Reads a value without counting a hit or a miss, as a writing command does before it decides.
   */
  public <V extends Value> @Nullable V lookup(byte[] key, ValueType<V> type) {
    Object stored = find(key);
    return stored == null ? null : load(key, stored, type);
  }

  /**
   * As {@link #lookup(byte[])}, without expiring the key, so the value may be overdue. It changes
   * nothing, and so may be called outside a step.
   */
  public @Nullable Value lookupRaw(byte[] key) {
    Object stored = table.keys.get(key);
    return stored == null ? null : valueOf(stored);
  }

  /** A copy of an existing key's value that needs no block, and so may outlive the key for long. */
  public Value copyInHeap(byte[] key) {
    return ColdValue.copyInHeap(valueOf(require(key)));
  }

  public boolean contains(byte[] key) {
    return find(key) != null;
  }

  /** Takes an existing value to be changed. Taking it is not yet a change. */
  public <V extends Value> @Nullable V write(byte[] key, ValueType<V> type) {
    Object stored = find(key);
    if (stored == null) {
      return null;
    }
    if (!holds(stored, type)) {
      throw ErrorReply.wrongType();
    }
    return cast(KeyWrites.openValue(this, key, stored), type);
  }

  /** As {@link #write}, but creates the key if it is missing. Call it once nothing can fail. */
  public <V extends Value> V writeOrCreate(byte[] key, ValueType<V> type) {
    V value = write(key, type);
    if (value == null) {
      value = newValue(type);
      KeyWrites.create(this, key, value);
      changes.publish(index, key, Event.NEW);
    }
    return value;
  }

  /** Reads a value's due time again, after it has moved with no change that is stored. */
  public void refreshTimer(byte[] key) {
    if (table.keys.get(key) instanceof Entry entry) {
      table.refresh(entry);
    }
  }

  /** An empty value that no key holds yet, for {@link #store} or as scratch space. */
  public <V extends Value> V newValue(ValueType<V> type) {
    return type.factory().apply(random.nextLong());
  }

  /**
   * Ends a command such as {@code SUNIONSTORE}: replaces the key and its deadline with a value from
   * {@link #newValue} and announces {@code event}, or deletes the key if the value is empty.
   */
  public void store(byte[] key, Value value, Event event) {
    if (value.isEmpty()) {
      deleteAndAnnounce(key);
      return;
    }
    Object previous = find(key);
    KeyWrites.createWhole(this, key, value);
    announceArrival(key, previous, value.type());
    announce(key, event);
  }

  /** Replaces the key with a value that no key holds, as {@code RESTORE} does. It counts as new. */
  public void put(byte[] key, Value value, long expiresAtMillis) {
    if (value instanceof StringValue string) {
      boolean isWhole = string.length() == string.array().length;
      KeyWrites.putString(
          this, key, find(key), isWhole ? string.array() : string.toBytes(), expiresAtMillis);
    } else {
      KeyWrites.createWhole(this, key, value);
      if (expiresAtMillis != NO_EXPIRY) {
        expireAt(key, expiresAtMillis);
      }
    }
    changes.publish(index, key, Event.NEW);
  }

  /** Replaces whatever the key holds, as {@code SET} does. The caller announces its own event. */
  public void setString(byte[] key, byte[] value, long expiresAtMillis) {
    Object previous = find(key);
    KeyWrites.putString(this, key, previous, value, expiresAtMillis);
    announceArrival(key, previous, StringValue.TYPE);
  }

  /**
   * As {@link #setString}, for a value that is derived from the old one. It keeps the deadline, and
   * is not announced as an overwrite.
   */
  public void updateString(byte[] key, byte[] value) {
    Object previous = find(key);
    KeyWrites.putString(this, key, previous, value, KEEP_EXPIRY);
    if (previous == null) {
      changes.publish(index, key, Event.NEW);
    }
  }

  /** Deletes the key and announces {@code del}, if it exists. */
  public boolean deleteAndAnnounce(byte[] key) {
    if (find(key) == null) {
      return false;
    }
    KeyWrites.delete(this, key);
    changes.publish(index, key, Event.DEL);
    return true;
  }

  /** The key's deadline; {@link #NO_EXPIRY} if it has none or is missing. */
  public long expiresAtMillis(byte[] key) {
    return StoredValues.deadlineOf(find(key));
  }

  /** Sets an existing key's deadline, or clears it with {@link #NO_EXPIRY}. */
  public void expireAt(byte[] key, long expiresAtMillis) {
    Entry entry = KeyWrites.open(this, key, require(key));
    changes.begin(Operation.EXPIRE_AT, index, key).putLong(expiresAtMillis);
    table.setDeadline(entry, expiresAtMillis);
    entry.changed = true;
  }

  /**
   * Whether an expiry route takes this key. If so, a deadline that is already past must expire it,
   * and not simply delete it.
   */
  public boolean isRouted(byte[] key) {
    return changes.router != null && changes.router.routes(index, key);
  }

  /** Moves an existing key with its deadline to another place, replacing what is there. */
  public void move(byte[] key, Database target, byte[] targetKey) {
    KeyWrites.transfer(this, Operation.MOVE, key, target, targetKey);
    table.remove(key);
    changes.keyChanged(index, key);
  }

  /** As {@link #move}, but the key also stays. */
  public void copy(byte[] key, Database target, byte[] targetKey) {
    KeyWrites.transfer(this, Operation.COPY, key, target, targetKey);
  }

  /** Publishes an event. If the command has emptied the key, deletes it and publishes that too. */
  public void announce(byte[] key, Event event) {
    announce(key, event, List.of());
  }

  /** As {@link #announce(byte[], Event)}, naming the fields that the event touched. */
  public void announce(byte[] key, Event event, List<byte[]> subkeys) {
    changes.publish(index, key, event);
    changes.notifier.publishSubkeys(index, key, event, subkeys);
    if (changes.isEmptied(this, key)) {
      deleteAndAnnounce(key);
    }
  }

  /** Publishes that a value was replaced whole, and also that its type changed if it did. */
  public void announceOverwrite(byte[] key, ValueType<?> before, ValueType<?> after) {
    changes.publish(index, key, Event.OVERWRITTEN);
    if (before.code() != after.code()) {
      changes.publish(index, key, Event.TYPE_CHANGED);
    }
  }

  /** Whether anybody would hear the subkeys of an event, so that gathering them is worth it. */
  public boolean announcesSubkeys() {
    return changes.notifier.wantsSubkeys();
  }

  /** Tells the {@link JobAddListener}, if there is one. */
  public void announceJob(byte[] queueKey, byte[] packed) {
    JobAddListener listener = changes.jobAddListener;
    if (listener != null) {
      Runnable undo = listener.added(queueKey, packed);
      if (changes.savepoint != null) {
        changes.savepoint.onRollBack(undo, 0);
      }
    }
  }

  public KeyListing keys() {
    return new KeyListing(this, random);
  }

  public void flush() {
    KeyWrites.flush(this);
  }

  void renumber(int newIndex) {
    index = newIndex;
  }

  /** What is stored under a live key. */
  @Nullable Object find(byte[] key) {
    Object stored = table.keys.get(key);
    if (stored == null || !KeyExpiry.isExpired(this, stored)) {
      return stored;
    }
    return KeyExpiry.expireOnLookup(this, key, (Entry) stored);
  }

  Object require(byte[] key) {
    Object stored = find(key);
    if (stored == null) {
      throw ErrorReply.noSuchKey();
    }
    return stored;
  }

  private void announceArrival(byte[] key, @Nullable Object previous, ValueType<?> type) {
    if (previous == null) {
      changes.publish(index, key, Event.NEW);
    } else {
      announceOverwrite(key, typeOf(previous), type);
    }
  }

  private ValueType<?> typeOf(Object stored) {
    return valueOf(stored).type();
  }

  private boolean holds(Object stored, ValueType<?> type) {
    return typeOf(stored).code() == type.code();
  }

  private Value valueOf(Object stored) {
    return StoredValues.valueOf(stored, changes.cold);
  }

  private @Nullable Object findCounting(byte[] key) {
    Object stored = find(key);
    if (stored == null) {
      changes.stats.misses++;
      changes.publish(index, key, Event.KEY_MISS);
    } else {
      changes.stats.hits++;
    }
    return stored;
  }

  private Value load(byte[] key, Object stored) {
    if (ColdData.isCold(stored)) {
      return changes.cold.read(this, key, stored);
    }
    changes.cold.noteUse(key);
    return valueOf(stored);
  }

  private <V extends Value> V load(byte[] key, Object stored, ValueType<V> type) {
    if (ColdData.isCold(stored) && !holds(stored, type)) {
      throw ErrorReply.wrongType();
    }
    return cast(load(key, stored), type);
  }

  private static <V extends Value> V cast(Value value, ValueType<V> type) {
    if (value.getClass() != type.javaClass()) {
      throw ErrorReply.wrongType();
    }
    return type.javaClass().cast(value);
  }
}
