package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.timer.TimerQueue;

/**
 * What a key holds.
 *
 * <p>Every method that changes a value calls {@link #record}, and only when something really
 * changes. That call journals the change and tells the keyspace of it, so no handler has to. Byte
 * arrays given to a value are never changed afterwards, and it may keep them.
 */
public abstract class Value {
  /** About the most that one change copies of a table, a tree or a list that a fork shares. */
  public static final int CHUNK_BYTES = Heap.objectBytes(10 << 10);

  private EffectSink effects = EffectSink.NONE;

  /** Called by the keyspace when a key comes to hold this value. */
  public final void attach(EffectSink sink) {
    effects = sink;
  }

  /** Starts the effect that {@link #replay} will apply. */
  protected final EffectWriter record(int operation) {
    return record(operation, CHUNK_BYTES);
  }

  /**
   * As {@link #record(int)}, for a change that copies more or less than one chunk.
   *
   * @param copiedBytes the most that it copies of what a fork shares, apart from the two ends
   */
  protected final EffectWriter record(int operation, long copiedBytes) {
    effects.mayCopy(copiedBytes);
    return effects.begin(operation);
  }

  /** As {@link #record}, for a change that {@code WATCH} ignores. */
  protected final EffectWriter recordBookkeeping(int operation) {
    return effects.beginBookkeeping(operation);
  }

  /** Goes with an effect; see {@link EffectSink#signal}. */
  protected final void signal(Object topic, long position) {
    effects.signal(topic, position);
  }

  /** Goes with an effect; see {@link EffectSink#signalLevel}. */
  protected final void signalLevel(Comparable<?> level) {
    effects.signalLevel(level);
  }

  public abstract ValueType<?> type();

  /** What {@code OBJECT ENCODING} replies: Redis's name for such a value under default limits. */
  public String encoding() {
    return type().name();
  }

  /** Whether the key should now cease to exist, as it does with a list's last element. */
  public abstract boolean isEmpty();

  /** An estimate of the heap in use, in constant time. */
  public abstract long heapBytes();

  /** The part of {@link #heapBytes} that only remembers finished work, and may be given up. */
  public long historyBytes() {
    return 0;
  }

  /** What its blocks hold, in constant time. A block counts whole while any of it is in use. */
  public long diskBytes() {
    return 0;
  }

  /** The part of {@link #heapBytes} that {@link #spill} could move to disk, in constant time. */
  public long spillableBytes() {
    return 0;
  }

  /**
   * Moves the parts that will be needed last into blocks, until about {@code keptBytes} of {@link
   * #spillableBytes} are left. With 0, all of it goes, however small.
   *
   * <p>It is no change: it records nothing, and no reply can tell. But as with a change, whatever a
   * fork shares must stay as it is.
   */
  public void spill(BlockStore store, long keptBytes) {}

  /**
   * Whether it may move to disk as one block. Then it has no blocks and no due time, and replaying
   * its description on a new value with the same {@link #seed} makes one that no reply can tell
   * from it.
   */
  public boolean canSpillWhole() {
    return false;
  }

  /** The seed that it was made with, if that matters to its replies. */
  public long seed() {
    return 0;
  }

  /** The part of {@link #heapBytes} that changes may copy while a fork shares it. */
  public long copyableBytes() {
    return heapBytes();
  }

  /**
   * How many elements it holds. This shows growth that {@link #heapBytes} misses, because the new
   * elements fit in spare room.
   */
  public long elementCount() {
    return 0;
  }

  /**
   * An unattached equal value, made without a long pause: large values share their chunks, and each
   * side copies a chunk before it first writes there. A snapshot thread may be inside {@link
   * #describe} on this value during the call, and while the fork changes.
   */
  public abstract Value fork();

  /** Applies a recorded effect. It may use no clock and no randomness. */
  public abstract void replay(int operation, EffectReader fields);

  /**
   * Gives the effects that rebuild this value from a new one, each of modest size. It changes
   * nothing, not even a cache, because it runs outside the engine. Its blocks are named or read, as
   * {@link EffectSink#namesBlocks} says.
   */
  public abstract void describe(EffectSink out);

  /** The wall time at which this value next changes by itself. Read after each change. */
  public long dueAtMillis() {
    return TimerQueue.NEVER;
  }

  /** Whether values under other keys may count on this one being under its present key. */
  public boolean isLinked() {
    return false;
  }

  /** The greatest cursor that a reader of this value's events may hold. */
  public long lastCursor() {
    return 0;
  }

  /** Tells this value's events from those of another with the same {@link #lastCursor}. */
  public long eventsFingerprint() {
    return 0;
  }

  /** Numbers this value's events above a cursor that an earlier value at its key gave out. */
  public void numberEventsAfter(long cursor) {}

  /** Whether an eviction policy may delete it. */
  public boolean isEvictable() {
    return true;
  }

  protected final IllegalArgumentException unknownOperation(int operation) {
    return new IllegalArgumentException("unknown " + type().name() + " operation " + operation);
  }
}
