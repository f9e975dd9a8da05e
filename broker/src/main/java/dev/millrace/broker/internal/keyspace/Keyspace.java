package dev.millrace.broker.internal.keyspace;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.pubsub.Notifier;
import dev.millrace.broker.internal.thread.EngineLock;
import dev.millrace.broker.internal.timer.Timer;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.HashValue;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.ValueType;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** All that is durable: the databases and the metadata. Only the engine's holder may call. */
public final class Keyspace {
  /** The databases that exist from the start. Further ones are made when they are first used. */
  public static final int FIRST_DATABASES = 16;

  public static final int MAX_DATABASES = 10_000;

  private final Clock clock;
  private final RandomGenerator random;
  private Database[] databases = {};
  private final Map<Integer, ValueType<?>> typesByCode = new ConcurrentHashMap<>();
  private final Map<Integer, DueHandler> dueHandlers = new HashMap<>();
  private final Changes changes;
  private final Metadata metadata;
  private final StepClock stepClock;
  private final Usage usage;
  private final History history;
  private int lastFiredDatabase;
  private byte[] lastFiredKey = Bytes.EMPTY;
  private boolean hasPostponedTimers;
  private boolean firesTimers = true;

  public Keyspace(
      Clock clock,
      RandomGenerator random,
      EffectWriter effects,
      Notifier notifier,
      EngineLock lock) {
    stepClock = new StepClock(clock);
    changes = new Changes(effects, notifier, lock, new ColdData(typesByCode));
    metadata = new Metadata(changes);
    usage = new Usage(this, random);
    history = new History(this, changes);
    this.clock = clock;
    this.random = random;
    growTo(FIRST_DATABASES);
    register(StringValue.TYPE);
  }

  /** Makes a type known to replay. */
  public void register(ValueType<?> type) {
    ValueType<?> clash = typesByCode.putIfAbsent(type.code(), type);
    if (clash != null) {
      throw new IllegalArgumentException(type.name() + " has the code of " + clash.name());
    }
  }

  /** Registers a type whose values change by themselves as time passes. */
  public void register(ValueType<?> type, DueHandler handler) {
    register(type);
    dueHandlers.put(type.code(), handler);
  }

  /**
   * Sets what runs, at the end of the command, for each {@linkplain Value#isLinked linked} value
   * that has left a key or come to one. Flushes and swaps move all keys together, and do not count.
   */
  public void onLinkedValueDisplaced(ValueHandler handler) {
    changes.displacementHandler = handler;
  }

  /**
   * Sets the test for a hash that stands for a client library's queue. It is asked after each
   * change to any hash, in replay too, so it must be quick.
   */
  public void recognizeForeignQueues(BiPredicate<byte[], HashValue> test) {
    changes.isForeignQueue = test;
  }

  public void routeExpiries(ExpiryRouter router) {
    changes.router = router;
  }

  public ExpiryRouter expiryRouter() {
    return requireNonNull(changes.router);
  }

  public void sendSignalsTo(SignalListener listener) {
    changes.signals = listener;
  }

  public void listenToJobAdds(JobAddListener listener) {
    changes.jobAddListener = listener;
  }

  public void addListener(KeyListener listener) {
    changes.addListener(listener);
  }

  public Database database(int index) {
    if (index >= databases.length) {
      growTo(index + 1);
    }
    return databases[index];
  }

  /** The databases that exist so far. Stored data may have more than the settings allow now. */
  public int databaseCount() {
    return databases.length;
  }

  private void growTo(int count) {
    if (count > MAX_DATABASES) {
      throw new IllegalArgumentException("there is no database " + (count - 1));
    }
    int first = databases.length;
    databases = Arrays.copyOf(databases, count);
    for (int index = first; index < count; index++) {
      databases[index] = new Database(index, changes, stepClock, random);
    }
  }

  public Metadata metadata() {
    return metadata;
  }

  public Quarantine quarantine() {
    return changes.quarantine;
  }

  public Usage usage() {
    return usage;
  }

  public ColdData coldData() {
    return changes.cold;
  }

  public History history() {
    return history;
  }

  /** Marks the state, so that the running step can return to it. Its changes must be settled. */
  public Savepoint savepoint() {
    return changes.beginSavepoint();
  }

  public StepClock stepClock() {
    return stepClock;
  }

  public KeyspaceStats stats() {
    return changes.stats;
  }

  /** An estimate of the heap that the data takes. */
  public long heapBytes() {
    return changes.heapBytes;
  }

  /** The most that {@link #heapBytes} has been since the last call. */
  public long takePeakHeapBytes() {
    long peakBytes = Math.max(changes.peakHeapBytes, changes.heapBytes);
    changes.peakHeapBytes = changes.heapBytes;
    return peakBytes;
  }

  /** An estimate of the deleted or replaced data that a snapshot under way still keeps alive. */
  public long bytesKeptByImages() {
    return changes.bytesKeptByImages();
  }

  public void swap(int first, int second) {
    changes.settle();
    changes.begin(Operation.SWAP).putLong(first).putLong(second);
    changes.onRollBack(() -> swap(first, second));
    Database wasFirst = database(first);
    Database wasSecond = database(second);
    if (first != second) {
      for (Database database : List.of(wasFirst, wasSecond)) {
        database.table.queueNames.forEachOwn(changes.cursorMarks::raise);
        database.table.queueNames.forEachOwn(changes::arrive);
      }
    }
    databases[first] = wasSecond;
    databases[second] = wasFirst;
    wasFirst.renumber(second);
    wasSecond.renumber(first);
    Predicate<byte[]> inEither =
        key -> wasFirst.table.keys.get(key) != null || wasSecond.table.keys.get(key) != null;
    changes.keysChanged(first, inEither);
    changes.keysChanged(second, inEither);
  }

  /** Whether a key has changed, settled or not, since {@link KeyspaceStats#changes} gave this. */
  public boolean hasChangedSince(long changeCount) {
    return changes.stats.changes != changeCount || changes.hasUnsettled();
  }

  /** Whether no key has changed since then, and no value is taken for writing. */
  public boolean isUntouchedSince(long changeCount) {
    return changes.stats.changes == changeCount && !changes.hasOpened();
  }

  /** Completes the changes of a command. Values taken for writing must be taken again after it. */
  public void settle() {
    changes.settle();
  }

  /** As {@link #settle}, after a failure that may have left a value too broken to settle. */
  public void settleAfterFailure() {
    changes.settleAfterFailure();
  }

  /** While set, nothing changes by itself: expired keys are only hidden. */
  public void readOnly(boolean readOnly) {
    changes.readOnly = readOnly;
  }

  /** While this is off, keys expire only when they are used, and queues stand still. */
  public void firesTimers(boolean firesTimers) {
    this.firesTimers = firesTimers;
  }

  public boolean firesTimers() {
    return firesTimers;
  }

  /** No timer is due before this wall time. */
  public long earliestDueMillis() {
    return changes.earliestDueMillis;
  }

  /**
   * Fires the earliest timer and returns true, unless it is not yet due.
   *
   * @throws Quarantine.KeySetAside if the timer failed
   */
  public boolean fireNextTimer() {
    Database first = databases[0];
    for (Database database : databases) {
      if (database.table.timers.firstDeadline() < first.table.timers.firstDeadline()) {
        first = database;
      }
    }
    long deadlineMillis = first.table.timers.firstDeadline();
    changes.earliestDueMillis = deadlineMillis;
    if (deadlineMillis == TimerQueue.NEVER || !stepClock.hasPassed(deadlineMillis)) {
      return false;
    }
    Entry entry = first.table.timers.first();
    if (changes.isResting(entry.key())) {
      first.table.park(entry);
      return true;
    }
    lastFiredDatabase = first.index();
    lastFiredKey = entry.key();
    try {
      fire(first, entry);
      changes.settle();
    } catch (RuntimeException | Error failure) {
      changes.settleAfterFailure();
      throw changes.quarantine.setAside(first, entry.key(), stepClock.nowMillis(), failure);
    }
    return true;
  }

  /**
   * Holds back the timer whose step has just been undone, until its key changes or timers are
   * resumed.
   */
  public void postponeLastTimer() {
    KeyTable table = databases[lastFiredDatabase].table;
    if (table.keys.get(lastFiredKey) instanceof Entry entry) {
      table.park(entry);
      hasPostponedTimers = true;
    }
  }

  public boolean hasPostponedTimers() {
    return hasPostponedTimers;
  }

  public void resumePostponedTimers() {
    hasPostponedTimers = false;
    for (Database database : databases) {
      database.table.unpark();
    }
  }

  /** While set, a lookup outside a savepoint hides a routed key that is due, and adds no job. */
  public void postponeRoutes(boolean postpone) {
    changes.postponesRoutes = postpone;
  }

  private void fire(Database database, Entry entry) {
    DueHandler handler =
        KeyExpiry.isOverdue(database, entry) ? null : dueHandlers.get(entry.value.type().code());
    if (handler == null) {
      KeyExpiry.expire(database, entry);
      changes.stats.keysExpiredByTimers++;
    } else {
      long fieldsBefore = changes.stats.expiredFields();
      handler.onDue(database, entry.key());
      changes.stats.fieldsExpiredByTimers += changes.stats.expiredFields() - fieldsBefore;
    }
  }

  /** Calls the handler for every key of this type that has a timer, due or not. */
  public void forEachTimed(ValueType<?> type, DueHandler handler) {
    for (Database database : databases) {
      TimerQueue<Entry> timers = database.table.timers;
      List<byte[]> keys = new ArrayList<>();
      for (int place = 0; place < timers.size(); place++) {
        if (timers.get(place).value.type().code() == type.code()) {
          keys.add(timers.get(place).key());
        }
      }
      database.table.parked.stream()
          .filter(
              entry ->
                  entry.place() == Timer.UNSCHEDULED && entry.value.type().code() == type.code())
          .forEach(entry -> keys.add(entry.key()));
      keys.removeIf(changes::isHidden);
      keys.forEach(key -> handler.onDue(database, key));
      changes.settle();
    }
  }

  /** Empties everything, and applies the records that {@code replay} gives to its consumer. */
  public void rebuild(Consumer<RecordConsumer> replay) {
    rebuild(replay, false);
  }

  /**
   * As {@link #rebuild(Consumer)}.
   *
   * @param partial whether the records are only the first ones of a snapshot. Their last key may
   *     then be incomplete, and is left out.
   * @return the key that was left out, if any
   */
  public byte @Nullable [] rebuild(Consumer<RecordConsumer> replay, boolean partial) {
    changes.replaying(true);
    try {
      for (Database database : databases) {
        database.flush();
      }
      metadata.clear();
      Replayer replayer = new Replayer(this, typesByCode, changes.cold.store());
      replay.accept(replayer::apply);
      return partial ? replayer.dropOpenKey() : null;
    } finally {
      changes.replaying(false);
    }
  }

  /** Applies one more record, which another replica made. */
  public void follow(byte[] record, int length) {
    changes.following(true);
    try {
      replayer().apply(record, length);
    } finally {
      changes.following(false);
    }
  }

  /** Makes changes that are neither recorded nor announced, and that a snapshot must then store. */
  public <T> T withoutRecording(Supplier<T> action) {
    changes.replaying(true);
    try {
      return action.get();
    } finally {
      changes.replaying(false);
    }
  }

  CursorMarks cursorMarks() {
    return changes.cursorMarks;
  }

  Replayer replayer() {
    return new Replayer(this, typesByCode, null);
  }

  /** The state as it is now, which stays readable from another thread until it is closed. */
  public StateImage freeze() {
    noteSnapshotStart();
    return new KeyspaceImage(describeMetadata(), freezeKeys(), stored -> true);
  }

  /** The effects with which an image starts. */
  EffectWriter describeMetadata() {
    EffectWriter start = new EffectWriter();
    metadata.describe(start);
    changes.cursorMarks.describe(start);
    return start;
  }

  /** Tells the statistics that a snapshot of the present state begins. */
  public void noteSnapshotStart() {
    changes.stats.changesAtFreeze = changes.stats.changes;
    changes.stats.frozenAtNanos = clock.monotonicNanos();
  }

  /** As {@link #freeze}, for a reader that wants the values themselves. */
  public FrozenKeys freezeKeys() {
    List<ByteTable<Object>> tables =
        Arrays.stream(databases).map(database -> database.table.keys.fork()).toList();
    long tableBytes =
        tables.stream().filter(table -> !table.isEmpty()).mapToLong(ByteTable::heapBytes).sum();
    return new FrozenKeys(tables, changes.cold, changes.freeze(tableBytes, spillableBytes()));
  }

  /** The heap of the data that could move to disk. It visits each large value. */
  public long spillableBytes() {
    return changes.cold.wholeBytes
        + Arrays.stream(databases)
            .flatMap(database -> database.table.cold.withParts.stream())
            .mapToLong(entry -> entry.value.spillableBytes())
            .sum();
  }
}
