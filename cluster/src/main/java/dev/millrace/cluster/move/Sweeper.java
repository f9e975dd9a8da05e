package dev.millrace.cluster.move;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.millrace.broker.internal.bytes.HashSlot;
import java.util.BitSet;
import java.util.concurrent.locks.LockSupport;

/** Deletes the keys of slots that have left or never arrived. One thread may call. */
final class Sweeper {
  private static final int KEYS_PER_STEP = 1024;

  /** The engine's lock is not fair: without a pause this thread would take it straight back. */
  private static final long COURTESY_NANOS = MICROSECONDS.toNanos(100);

  private final LocalShard shard;

  /**
   * Whether this replica may have followed or been rebuilt during the scan. Guarded by the engine.
   */
  private boolean disturbed;

  /** The engine is held. */
  Sweeper(LocalShard shard) {
    this.shard = shard;
    shard.engine.storedState().onResumed(() -> disturbed = true);
  }

  /** Says whether there was anything to do. */
  boolean sweep() {
    BitSet slots =
        shard.steps.call(
            () -> {
              disturbed = false;
              return shard.ledger.leftovers();
            });
    if (slots.isEmpty()) {
      return false;
    }
    for (long cursor = step(slots, 0); cursor != 0; cursor = step(slots, cursor)) {
      LockSupport.parkNanos(COURTESY_NANOS);
    }
    return true;
  }

  private long step(BitSet slots, long cursor) {
    return shard.steps.call(
        () -> {
          if (disturbed || Thread.currentThread().isInterrupted()) {
            return 0L;
          }
          slots.and(shard.ledger.leftovers());
          long next =
              shard.keyTransfer.discard(cursor, KEYS_PER_STEP, key -> slots.get(HashSlot.of(key)));
          if (next == 0) {
            shard.ledger.removeLeftovers(slots);
          }
          return next;
        });
  }
}
