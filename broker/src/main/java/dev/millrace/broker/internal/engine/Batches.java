package dev.millrace.broker.internal.engine;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The ways to hold the engine, for those of its parts that are called from other threads. */
interface Batches {
  /** Takes the engine. Any thread that does not hold it may call, and must then {@link #exit}. */
  void enter();

  /** Takes the engine once no script is in the middle of a step, and prepares nothing. */
  void enterWhenIdle();

  /** Lets the engine go. A writer may then wait here briefly, if the disk is far behind. */
  void exit();

  /** Lets a waiting thread take the engine, which the caller has let go and wants again. */
  void giveWay();

  /** Takes the engine for one step, which may write. Any thread that does not hold it may call. */
  <T extends @Nullable Object> T call(Supplier<T> action);

  /**
   * Holds the engine for an action that is no step, once no script is in the middle of one. The
   * caller may hold it already.
   */
  <T> T whenIdle(Supplier<T> action);
}
