package dev.millrace.broker.internal.keyspace;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.PackedEntry;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A state of the keyspace to which the running step can return. Only the engine's holder may call.
 *
 * <p>It freezes every entry as a snapshot does, so the step works on forks, and the old values stay
 * as they were. Returning only has to put those back under their keys.
 */
public final class Savepoint {
  private static final int REVERSAL_BYTES = Heap.objectBytes(32);

  private final Changes changes;
  private final long releasedBytes;
  private final long changeCount;
  private final List<Runnable> reversals = new ArrayList<>();
  private long heapBytes;
  private long thawedBytes;
  private long thawedElements;

  /** What a table stored under a key, and what took its place. At most one of them is null. */
  private record Replacement(KeyTable table, @Nullable Object before, @Nullable Object after)
      implements Runnable {
    @Override
    public void run() {
      if (before == null) {
        table.remove(PackedEntry.keyOf(requireNonNull(after)));
      } else {
        table.put(
            PackedEntry.keyOf(before), before instanceof Entry entry ? entry.revive() : before);
      }
    }
  }

  Savepoint(Changes changes) {
    this.changes = changes;
    releasedBytes = changes.releasedBytes;
    changeCount = changes.stats.changes;
    if (changes.export != null) {
      changes.export.mark();
    }
  }

  /** Whether the step has added elements, even if they fit where room was set aside already. */
  public boolean hasAddedElements() {
    long added = -thawedElements;
    for (Runnable reversal : reversals) {
      if (reversal instanceof Replacement replacement) {
        added += countElements(replacement.after) - countElements(replacement.before);
      }
    }
    return added > 0;
  }

  /**
   * The heap that the savepoint itself keeps alive: its list of reversals, and the replaced values
   * that share no memory with the data.
   */
  public long heapBytes() {
    return heapBytes;
  }

  /** How far the data's heap has grown only because values came back from disk. */
  public long thawedBytes() {
    return thawedBytes;
  }

  /** Keeps the step's changes. */
  public void release() {
    changes.savepoint = null;
  }

  /** Takes back the step's changes. The caller drops their effects. */
  public void rollBack() {
    release();
    changes.forgetUnsettled();
    if (changes.export != null) {
      changes.export.returnToMark();
    }
    changes.replaying(true);
    try {
      for (int i = reversals.size() - 1; i >= 0; i--) {
        reversals.get(i).run();
      }
    } finally {
      changes.replaying(false);
    }
    changes.releasedBytes = releasedBytes;
    changes.stats.changes = changeCount;
  }

  void noteThaw(long bytes, long elements) {
    thawedBytes += bytes;
    thawedElements += elements;
  }

  void onRollBack(Runnable reversal, long keptBytes) {
    reversals.add(reversal);
    heapBytes += REVERSAL_BYTES + keptBytes;
  }

  void noteReplacement(KeyTable table, @Nullable Object before, @Nullable Object after) {
    // An old value that is forked shares its memory with the fork, and one that is deleted was
    // counted as data.
    boolean isKeptBeside =
        before instanceof Entry entry
            ? entry.generation == changes.generation() || (after != null && !entry.removed)
            : before != null;
    if (before != null || after != null) {
      onRollBack(
          new Replacement(table, before, after),
          isKeptBeside ? StoredValues.heapBytesOf(requireNonNull(before)) : 0);
    }
  }

  private long countElements(@Nullable Object stored) {
    return stored == null ? 0 : StoredValues.valueOf(stored, changes.cold).elementCount();
  }
}
