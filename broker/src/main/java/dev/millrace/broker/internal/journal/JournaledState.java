package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.thread.Vitals;
import java.util.function.Consumer;

/** The engine as a journal sees it. Each method takes the engine itself, and may wait for it. */
public interface JournaledState {
  /** Where the journal reports the death of one of its threads. It does not take the engine. */
  Vitals vitals();

  /**
   * Empties the state and rebuilds it from the records that {@code replay} gives, in order, to the
   * consumer. The engine is held throughout, so nothing is appended meanwhile.
   */
  void rebuild(Consumer<RecordConsumer> replay);

  /**
   * Freezes the state between two records, in a pause that does not depend on its size.
   *
   * @param atFreeze runs while the engine is held and every change in the image has been appended
   */
  StateImage freeze(Runnable atFreeze);

  /**
   * The heap that the data takes, which is more than its snapshot does. Unlike the other methods it
   * does not take the engine, so any thread may call, and the figure may be a moment old.
   */
  default long dataBytes() {
    return 0;
  }

  /** The part of the heap that this broker has. Any thread may call, as with {@link #dataBytes}. */
  default long heapBytes() {
    return Runtime.getRuntime().maxMemory();
  }

  /**
   * Gives the state a place for its cold data. A journal that has one calls it as it opens, before
   * the first rebuild.
   */
  default void useBlocks(BlockStore store) {}

  /** What the data has in blocks. Any thread may call, as with {@link #dataBytes}. */
  default long blockBytes() {
    return 0;
  }

  /**
   * Fills the state from another server's files, and says whether there were any. A journal that
   * has never stored anything calls it as it opens, and must then store the state all or nothing.
   */
  default boolean importData() {
    return false;
  }

  /** The further operations that a replicated journal needs. */
  default ReplicatedState asReplica() {
    throw new UnsupportedOperationException("this state cannot follow another");
  }
}
