package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.keyspace.ColdData;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Spiller;
import dev.millrace.broker.internal.types.Value;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * Decides when data moves to disk, and how much. Only the engine's holder may call, and only
 * between steps.
 *
 * <p>Nothing moves while all data, with that on disk, would fit under seven eighths of the limit.
 * Each byte beyond that mark lowers the heap's target by one more. So data that just fails to fit
 * stays nearly all in the heap, while a great backlog leaves little there but its ends and its
 * index. That keeps its snapshots small, and lets its garbage die young.
 */
final class SpillPolicy {
  /** Below the limit, this much moves at a time, which takes about a millisecond. */
  private static final long PORTION_BYTES = 512 << 10;

  private static final long PORTION_KEYS = 16_384;
  private static final long MAX_KEPT_BYTES = 4 << 20;

  /** What a large value keeps when nothing else is left to move. */
  private static final long MIN_KEPT_BYTES = 8 << 10;

  private final ColdData cold;
  private final BlockStore store;
  private final Spiller spiller;
  private final LongSupplier heldBytes;
  private final boolean forced;

  /**
   * Makes the policy for one broker.
   *
   * @param heldBytes the heap that counts against the limit
   * @param forced whether everything moves at once that can, whatever the limit
   */
  SpillPolicy(Keyspace keyspace, BlockStore store, LongSupplier heldBytes, boolean forced) {
    this.store = store;
    this.heldBytes = heldBytes;
    this.forced = forced;
    cold = keyspace.coldData();
    spiller = new Spiller(keyspace, store);
  }

  boolean isForced() {
    return forced;
  }

  /** A sentence for the error of a full heap, which says why moving data has not helped. */
  String obstacle() {
    return store.isFailing()
        ? " Writing to the disk fails, so no more can move there."
        : " What is left in the heap cannot move to disk.";
  }

  /**
   * Moves all that it takes to get under the limit, or else one portion.
   *
   * @param evicts whether keys are evicted at the limit, so that only the others should move
   * @param isDiskShort whether to move only what the heap cannot keep
   * @return whether another portion should follow soon
   */
  boolean spill(long limitBytes, boolean evicts, boolean isDiskShort) {
    long markBytes = markOf(limitBytes);
    cold.thawBelow(forced || isDiskShort ? 0 : markBytes);
    Predicate<Value> chosen = evicts ? value -> !value.isEvictable() : value -> true;
    if (forced && !store.isFailing()) {
      spiller.spillParts(Long.MAX_VALUE, chosen, 0);
      spiller.spillWhole(evicts ? 0 : Long.MAX_VALUE, Long.MAX_VALUE);
      return false;
    }
    long keptBytes = Math.min(MAX_KEPT_BYTES, limitBytes / 64);
    // Going a little further keeps the next command from having to do this again.
    long goalBytes = limitBytes - limitBytes / 128;
    if (heldBytes.getAsLong() > limitBytes) {
      while (heldBytes.getAsLong() > goalBytes
          && !store.isFailing()
          && (!isDiskShort || store.hasRoom())
          && spillAny(
              heldBytes.getAsLong() - goalBytes, Long.MAX_VALUE, keptBytes, chosen, evicts)) {}
    }
    long held = heldBytes.getAsLong();
    long wantedBytes = Math.min(PORTION_BYTES, 2 * (held - markBytes) + cold.diskBytes());
    if (wantedBytes <= 0 || isDiskShort || store.isCongested() || store.isFailing()) {
      return false;
    }
    if (held > markBytes) {
      return spillAny(wantedBytes, PORTION_KEYS, keptBytes, chosen, evicts);
    }
    // A snapshot may keep a quarter of the limit alive at no cost, so small values keep less.
    return spiller.spillParts(wantedBytes, chosen, keptBytes) > 0
        || (!evicts
            && cold.wholeBytes() > limitBytes / 5
            && spiller.spillWhole(wantedBytes, PORTION_KEYS) > 0);
  }

  /** Moves a value's parts as it grows, once it no longer fits under the mark with the rest. */
  void spillUnattached(Value value, long limitBytes) {
    if (value.spillableBytes() > 2 * PORTION_BYTES
        && heldBytes.getAsLong() + value.heapBytes() > markOf(limitBytes)
        && !store.isFailing()) {
      value.spill(store, PORTION_BYTES);
    }
  }

  private static long markOf(long limitBytes) {
    return limitBytes / 8 * 7;
  }

  /** Takes from the first kind of data that gives anything, in the order of how little it hurts. */
  private boolean spillAny(
      long wantedBytes, long maxKeys, long keptBytes, Predicate<Value> chosen, boolean evicts) {

    return spiller.spillParts(wantedBytes, chosen, keptBytes) > 0
        || (!evicts && spiller.paysToSweep() && spiller.spillWhole(wantedBytes, maxKeys) > 0)
        || spiller.spillParts(wantedBytes, chosen, Math.max(MIN_KEPT_BYTES, keptBytes / 16)) > 0
        || spiller.spillParts(wantedBytes, chosen, MIN_KEPT_BYTES) > 0;
  }
}
