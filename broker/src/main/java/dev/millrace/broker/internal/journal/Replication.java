package dev.millrace.broker.internal.journal;

import java.util.function.IntSupplier;

/** What a journal that is one of several replicas says about them. */
public interface Replication {
  /** Whether this replica executes writes. It changes only while the engine is held. */
  boolean leads();

  /**
   * Whether this replica has held all of its shard's data at some time since it started. Until then
   * it may have any part of it, or nothing. Any thread may call.
   */
  boolean hasLoaded();

  /** Any thread may call. */
  ReplicationStatus replicas();

  /**
   * Returns a counter of the other replicas that have forced every record appended before this
   * call, and know it to be committed. Its value grows as they catch up. Call this method and the
   * counter only while holding the engine.
   */
  IntSupplier countHolders();
}
