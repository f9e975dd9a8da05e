package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.collection.RankedTree;
import java.util.Comparator;

/**
 * Keeps track of the values that a store's parents hold for their children, and moves them to disk.
 * That is for the parents that cannot move whole, because they are large or active.
 */
final class ChildValues {
  /** Moving this much takes about a millisecond. */
  private static final long PORTION_BYTES = 1 << 20;

  /** The parents with values that could move, by place. */
  private final RankedTree<Job> parents;

  long spillableBytes;
  long diskBytes;

  ChildValues() {
    parents = new RankedTree<>(Comparator.comparingLong(job -> job.place));
  }

  /** Forks the original. */
  ChildValues(ChildValues original) {
    parents = original.parents.fork();
    spillableBytes = original.spillableBytes;
    diskBytes = original.diskBytes;
  }

  /** Notes that a hot parent has entered an index, or with a sign of -1 that it has left one. */
  void count(Job parent, Children children, int sign) {
    diskBytes += sign * children.diskBytes();
    boolean isTrimmedInstead =
        parent.state == JobState.COMPLETED || parent.state == JobState.CANCELLED;
    if (children.spillableBytes() == 0 || parent.canSpill() || isTrimmedInstead) {
      return;
    }
    spillableBytes += sign * children.spillableBytes();
    if (sign > 0) {
      parents.add(parent.place, parent);
    } else {
      parents.removePresent(parent.place, parent);
    }
  }

  /**
   * As {@link JobQueue#spill}. It moves only a portion, unless nothing is to be kept. No value is
   * needed before its parent runs, so they all go before any job does.
   */
  void spill(JobStore store, BlockStore blocks, long keptBytes) {
    long wantedBytes = store.spillableBytes() + spillableBytes - keptBytes;
    long goalBytes =
        spillableBytes - (keptBytes == 0 ? wantedBytes : Math.min(wantedBytes, PORTION_BYTES));
    while (spillableBytes > Math.max(0, goalBytes)) {
      long excessBytes = spillableBytes - goalBytes;
      Job parent = store.beginUpdate(requireNonNull(parents.last()));
      requireNonNull(parent.children).spill(blocks, excessBytes);
      store.commitUpdate(parent);
    }
  }
}
