package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.journal.JournalException;
import java.lang.ref.Reference;
import java.util.function.Consumer;

/** Loads stored data into the keyspace within the heap. Only the engine's holder may call. */
public final class DataLoader {
  private static final int BALLAST_BYTES = 1 << 19;

  private final Keyspace keyspace;
  private final MemoryLimit memory;

  public DataLoader(Keyspace keyspace, MemoryLimit memory) {
    this.keyspace = keyspace;
    this.memory = memory;
  }

  /** Rebuilds the keyspace, and gives up with a clear error before the heap is exhausted. */
  public void load(Consumer<RecordConsumer> replay) {
    memory.forgetDiskShortage();
    try {
      loadLeavingRoom(replay);
    } catch (OutOfMemoryError e) {
      keyspace.rebuild(nothing -> {});
      throw new JournalException(
          "The stored data does not fit a Java heap of "
              + (HeapShares.WHOLE.heapBytes() >> 20)
              + " MB."
              + memory.spillObstacle()
              + " Nothing was changed: start again with a larger -Xmx",
          e);
    }
  }

  /** Wraps the consumer of a load, so that data moves to disk between its records. */
  public RecordConsumer spillingAfter(RecordConsumer records) {
    return (record, length) -> {
      records.accept(record, length);
      memory.spillAllThatIsDue();
      if (keyspace.heapBytes() > HeapShares.LOADABLE_BYTES) {
        throw new OutOfMemoryError("the data would leave the collector no room");
      }
    };
  }

  private void loadLeavingRoom(Consumer<RecordConsumer> replay) {
    // If loading runs out of heap, this array is freed, which leaves room to report the error.
    byte[] ballast = new byte[BALLAST_BYTES];
    try {
      keyspace.rebuild(records -> replay.accept(spillingAfter(records)));
    } finally {
      Reference.reachabilityFence(ballast);
    }
  }
}
