package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.RankedTree;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A parent's children, in the order of their adding. Their values move to disk one by one, so a
 * report to a large parent reads nothing, and its worker can read them a page at a time.
 */
final class Children {
  private static final int OBJECT_BYTES = Heap.objectBytes(48);
  private static final Comparator<Child> NO_TIES = (unusedFirst, unusedSecond) -> 0;

  private final RankedTree<Child> all;

  /** Those whose values could move to disk, by index. Null if there are none. */
  private @Nullable RankedTree<Child> spillable;

  private long childBytes;
  private long spillableBytes;
  private long diskBytes;

  Children() {
    all = new RankedTree<>(NO_TIES);
  }

  /** Forks the original. */
  Children(Children original) {
    all = original.all.fork();
    spillable = original.spillable == null ? null : original.spillable.fork();
    childBytes = original.childBytes;
    spillableBytes = original.spillableBytes;
    diskBytes = original.diskBytes;
  }

  int size() {
    return all.size();
  }

  Child get(int index) {
    return all.get(index);
  }

  long heapBytes() {
    return OBJECT_BYTES
        + childBytes
        + all.heapBytes()
        + (spillable == null ? 0 : spillable.heapBytes());
  }

  long spillableBytes() {
    return spillableBytes;
  }

  long diskBytes() {
    return diskBytes;
  }

  /** Replaces a child and returns the old one, or adds the next one. */
  @Nullable Child put(int index, Child child) {
    Child previous = index < all.size() ? all.removeAt(index) : null;
    if (previous != null) {
      count(previous, -1);
      if (previous.spillableBytes() > 0) {
        requireNonNull(spillable).removePresent(index, previous);
        spillable = spillable.isEmpty() ? null : spillable;
      }
    }
    all.add(index, child);
    count(child, 1);
    if (child.spillableBytes() > 0) {
      spillable = spillable == null ? new RankedTree<>(NO_TIES) : spillable;
      spillable.add(index, child);
    }
    return previous;
  }

  /** Moves values to disk, in order, until it has moved about this much or none is left. */
  void spill(BlockStore store, long wantedBytes) {
    long keptBytes = spillableBytes - wantedBytes;
    while (spillable != null && spillableBytes > keptBytes) {
      put((int) spillable.firstOrder(), requireNonNull(spillable.first()).spilled(store));
    }
  }

  private void count(Child child, long sign) {
    childBytes += sign * child.heapBytes();
    spillableBytes += sign * child.spillableBytes();
    diskBytes += sign * child.diskBytes();
  }
}
