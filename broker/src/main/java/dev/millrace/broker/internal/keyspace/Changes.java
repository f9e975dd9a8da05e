package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.Notifier;
import dev.millrace.broker.internal.thread.EngineLock;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.HashValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The one way that a change in any database reaches the journal, listeners and subscribers. */
final class Changes {
  /**
   * About the heap that a savepoint needs to keep a flushed table of keys, or a section of the
   * metadata, apart from its values.
   */
  private static final int BULK_REVERSAL_BYTES = 1024;

  final Quarantine quarantine = new Quarantine(this);
  final Notifier notifier;
  final ColdData cold;
  final EffectWriter journalled;
  final KeyspaceStats stats = new KeyspaceStats();
  final CursorMarks cursorMarks = new CursorMarks();
  final ImageCopies imageCopies = new ImageCopies(this);

  /** No timer is due before this. It may be earlier than the first timer. */
  long earliestDueMillis = TimerQueue.NEVER;

  /** While the journal takes no writes, expired keys are hidden and not deleted. */
  boolean readOnly;

  /** An estimate of the heap that all databases and the metadata take. */
  long heapBytes;

  long peakHeapBytes;

  /** The part of {@link #heapBytes} that only remembers finished work. */
  long historyBytes;

  /** While there is no room, routed keys whose time is up are hidden and not yet turned to jobs. */
  boolean postponesRoutes;

  @Nullable Savepoint savepoint;
  @Nullable JobAddListener jobAddListener;

  /**
   * The bytes that have left {@link #heapBytes}, or were copied on write, since the oldest live
   * image began. The images may still keep them alive.
   */
  long releasedBytes;

  private long frozenBytes;

  /** What the live images hold that could spill, less what has spilled since they began. */
  private long frozenSpillableBytes;

  // Null except in a cluster; see Transit.
  @Nullable KeyExport export;
  @Nullable Predicate<byte[]> resting;
  @Nullable Predicate<byte[]> hidden;

  SignalListener signals = new SignalListener() {};
  @Nullable ExpiryRouter router;
  BiPredicate<byte[], HashValue> isForeignQueue = (key, hash) -> false;
  ValueHandler displacementHandler = (database, key, value) -> {};

  private final EngineLock lock;
  private final List<Entry> displaced = new ArrayList<>();
  private final List<Entry> arrivedQueues = new ArrayList<>();
  private final List<KeyListener> listeners = new ArrayList<>();
  private final List<Entry> opened = new ArrayList<>();
  private final AtomicInteger liveImages = new AtomicInteger();
  private EffectWriter effects;
  private @Nullable Entry selected;
  private boolean replaying;
  private boolean following;
  private int generation;
  private int effectBytesAtOpen;
  private long heapBytesAtOpen;

  Changes(EffectWriter journalled, Notifier notifier, EngineLock lock, ColdData cold) {
    this.lock = lock;
    this.cold = cold;
    this.journalled = journalled;
    this.effects = journalled;
    this.notifier = notifier;
  }

  void addListener(KeyListener listener) {
    listeners.add(listener);
  }

  /** During a replay nothing expires, and nothing is recorded or announced again. */
  void replaying(boolean replaying) {
    this.replaying = replaying;
    effects = replaying ? EffectWriter.DISCARD : journalled;
  }

  /**
   * As {@link #replaying}, for a follower that applies its leader's changes. Listeners do hear of
   * those.
   */
  void following(boolean following) {
    this.following = following;
    replaying(following);
  }

  boolean isReplaying() {
    return replaying;
  }

  boolean isRecording() {
    return effects.isKeeping();
  }

  boolean isResting(byte[] key) {
    return resting != null && resting.test(key);
  }

  boolean isHidden(byte[] key) {
    return hidden != null && hidden.test(key);
  }

  EffectWriter begin(int operation) {
    if (export != null) {
      export.beforeEffectOnNoKey(operation);
    }
    return effects.putLong(operation);
  }

  EffectWriter begin(int operation, int database, byte[] key) {
    if (export != null) {
      export.beforeEffectOn(key, selected == null);
    }
    return effects.putLong(operation).putLong(database).putBytes(key);
  }

  void recordCreation(Entry entry) {
    begin(Operation.CREATE, entry.database.index(), entry.key()).putLong(entry.value.type().code());
    selected = entry;
  }

  /** Has the next effect on a value name its key, as it must after one whose replay settles. */
  void deselect() {
    selected = null;
  }

  EffectWriter beginOnValue(Entry entry, int operation) {
    if (effects.isKeeping() && selected != entry) {
      begin(Operation.SELECT, entry.database.index(), entry.key());
      selected = entry;
    } else if (export != null) {
      export.beforeEffectOn(entry.key(), false);
    }
    return effects.putLong(Operation.FIRST_OF_VALUE + (long) operation);
  }

  void keyChanged(int database, byte[] key) {
    lock.checkHeld();
    if (!replaying || following) {
      stats.changes++;
      for (int i = 0; i < listeners.size(); i++) {
        listeners.get(i).keyChanged(database, key);
      }
    }
  }

  void valueChanged(int database, byte[] key) {
    lock.checkHeld();
    if (!replaying || following) {
      stats.changes++;
      for (int i = 0; i < listeners.size(); i++) {
        listeners.get(i).valueChanged(database, key);
      }
    }
  }

  void keyExpiring(byte[] key) {
    for (int i = 0; i < listeners.size(); i++) {
      listeners.get(i).keyExpiring(key);
    }
  }

  void bookkeepingChanged(int database, byte[] key) {
    lock.checkHeld();
    if (!replaying || following) {
      stats.changes++;
      listeners.forEach(listener -> listener.bookkeepingChanged(database, key));
    }
  }

  void keysChanged(int database, Predicate<byte[]> affected) {
    lock.checkHeld();
    stats.changes++;
    listeners.forEach(listener -> listener.keysChanged(database, affected));
  }

  void publish(int database, byte[] key, Event event) {
    if (!replaying) {
      notifier.publish(database, key, event);
    }
  }

  void open(Entry entry) {
    lock.checkHeld();
    if (!entry.open) {
      if (opened.isEmpty()) {
        effectBytesAtOpen = effects.length();
        heapBytesAtOpen = heapBytes;
      }
      entry.open = true;
      opened.add(entry);
    }
  }

  /** Notes that a value has come to its key or left it. */
  void displace(Entry entry) {
    if (!replaying && entry.value.isLinked()) {
      displaced.add(entry);
    }
  }

  /** Notes that a queue has come to its key. */
  void arrive(Entry queue) {
    if (!replaying) {
      arrivedQueues.add(queue);
    }
  }

  /** Whether the running command has emptied the value at this key. */
  boolean isEmptied(Database database, byte[] key) {
    for (int i = opened.size() - 1; i >= 0; i--) {
      Entry entry = opened.get(i);
      if (entry.value.isEmpty()
          && !entry.removed
          && entry.database == database
          && Arrays.equals(entry.key(), key)) {
        return true;
      }
    }
    return false;
  }

  boolean hasOpened() {
    return !opened.isEmpty();
  }

  boolean hasUnsettled() {
    return opened.stream().anyMatch(entry -> entry.changed || entry.bookkeepingChanged);
  }

  /** Closes every value that was taken for writing. The next effect on one must select it anew. */
  void settle() {
    while (!displaced.isEmpty()) {
      Entry entry = displaced.remove(displaced.size() - 1);
      displacementHandler.handle(entry.database, entry.key(), entry.value);
    }
    while (!arrivedQueues.isEmpty()) {
      Entry entry = arrivedQueues.remove(arrivedQueues.size() - 1);
      KeyWrites.passCursorMark(entry.database, entry.key());
    }
    if (opened.isEmpty()) {
      return;
    }
    for (int i = 0; i < opened.size(); i++) {
      Entry entry = opened.get(i);
      if (!entry.removed) {
        KeyWrites.settle(entry.database, entry);
      }
      entry.open = false;
      entry.changed = false;
      entry.bookkeepingChanged = false;
    }
    opened.clear();
    selected = null;
    // Bytes that were written without growing the data have replaced others, which count as
    // released.
    releasedBytes +=
        Math.max(
            0, effects.length() - effectBytesAtOpen - Math.max(0, heapBytes - heapBytesAtOpen));
  }

  /** Drops the values that were taken for writing, because their step is being undone. */
  void forgetUnsettled() {
    displaced.clear();
    arrivedQueues.clear();
    opened.clear();
    selected = null;
  }

  Savepoint beginSavepoint() {
    generation++;
    Savepoint begun = new Savepoint(this);
    savepoint = begun;
    return begun;
  }

  /** Has this run if the running step is undone. */
  void onRollBack(Runnable reversal) {
    if (savepoint != null) {
      savepoint.onRollBack(reversal, BULK_REVERSAL_BYTES);
    }
  }

  void settleAfterFailure() {
    try {
      settle();
    } catch (RuntimeException | Error sameFault) {
      // Otherwise every later command would meet the broken value.
      displaced.clear();
      opened.forEach(entry -> entry.open = false);
      opened.clear();
      selected = null;
    }
  }

  int generation() {
    return generation;
  }

  /** Whether an image or a savepoint may need entries as they are, so none may change in place. */
  boolean preservesEntries() {
    return savepoint != null || hasImage();
  }

  boolean hasImage() {
    return liveImages.get() > 0;
  }

  /** Corrects {@link #releasedBytes}: an image keeps none of the data that came after it. */
  void noteSpilled(long bytes) {
    long keptBytes = Math.min(bytes, frozenSpillableBytes);
    frozenSpillableBytes -= keptBytes;
    releasedBytes = Math.max(0, releasedBytes - (bytes - keptBytes));
  }

  long bytesKeptByImages() {
    return hasImage() ? Math.min(frozenBytes, releasedBytes) : 0;
  }

  /** Whether this entry is being preserved, and must then be replaced by a fork. */
  boolean isFrozen(Entry entry) {
    return entry.generation != generation && preservesEntries();
  }

  /** Freezes every present entry until the returned action runs, on any thread. */
  Runnable freeze(long keyTableBytes, long spillableBytes) {
    if (!hasImage()) {
      frozenSpillableBytes = 0;
      releasedBytes = 0;
      frozenBytes = 0;
    }
    frozenBytes += heapBytes;
    frozenSpillableBytes += spillableBytes;
    generation++;
    imageCopies.begin(keyTableBytes);
    liveImages.incrementAndGet();
    BlockStore store = cold.store();
    Runnable unpin = store == null ? () -> {} : store.pin();
    return () -> {
      liveImages.decrementAndGet();
      unpin.run();
    };
  }
}
