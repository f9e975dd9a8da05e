package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Rows of two to four numbers, in a few bytes each. The first two numbers are a row's <em>key</em>,
 * by which the rows are sorted, and no two rows have the same. Ranks count from 0.
 *
 * <p>It is a B+tree that counts its rows, and forks as a {@link RankedTree} does. It holds no
 * object for a row, and its arrays have almost no spare room, so it suits an index of millions.
 */
public final class RowTree {
  private static final int MAX_CHILDREN = 64;
  private static final int SPARSE_ROWS = RowLeaf.CAPACITY / 4;
  private static final int MERGED_ROWS = RowLeaf.CAPACITY * 3 / 4;
  private static final int FIXED_BYTES = Heap.objectBytes(160);

  private final int columns;
  private Object owner = new Object();
  private Branch root;
  private long leafBytes;

  abstract static class Node {
    /** The tree that may change it in place. */
    final Object owner;

    int size;

    Node(Object owner) {
      this.owner = owner;
    }

    abstract Node copyFor(Object newOwner);
  }

  /** Its arrays have exactly the length that it needs, so sparse branches need not merge. */
  private static final class Branch extends Node {
    Node[] children = {};
    int[] counts = {};

    /** Two numbers for each child: a key that is above all rows of the children before it. */
    long[] keys = {};

    Branch(Object owner) {
      super(owner);
    }

    @Override
    Branch copyFor(Object newOwner) {
      return slice(newOwner, 0, children.length);
    }

    Branch slice(Object newOwner, int from, int to) {
      Branch slice = new Branch(newOwner);
      slice.children = Arrays.copyOfRange(children, from, to);
      slice.counts = Arrays.copyOfRange(counts, from, to);
      slice.keys = Arrays.copyOfRange(keys, 2 * from, 2 * to);
      slice.size = slice.countBefore(to - from);
      return slice;
    }

    int countBefore(int slot) {
      int count = 0;
      for (int i = 0; i < slot; i++) {
        count += counts[i];
      }
      return count;
    }

    /** The child in which this key belongs. */
    int slotOf(long first, long second) {
      int low = 1;
      for (int high = children.length; low < high; ) {
        int middle = (low + high) >>> 1;
        long found = keys[2 * middle];
        if (found < first || (found == first && keys[2 * middle + 1] <= second)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      return low - 1;
    }

    void insert(int slot, Node child) {
      int after = children.length - slot;
      resize(children.length + 1);
      move(slot, slot + 1, after);
      children[slot] = child;
      counts[slot] = child.size;
      keys[2 * slot] = child instanceof Branch branch ? branch.keys[0] : leaf(child).get(0, 0);
      keys[2 * slot + 1] = child instanceof Branch branch ? branch.keys[1] : leaf(child).get(0, 1);
    }

    void remove(int slot) {
      move(slot + 1, slot, children.length - slot - 1);
      resize(children.length - 1);
    }

    Branch split() {
      Branch later = slice(owner, children.length / 2, children.length);
      resize(children.length / 2);
      size -= later.size;
      return later;
    }

    private void move(int from, int to, int count) {
      System.arraycopy(children, from, children, to, count);
      System.arraycopy(counts, from, counts, to, count);
      System.arraycopy(keys, 2 * from, keys, 2 * to, 2 * count);
    }

    private void resize(int width) {
      children = Arrays.copyOf(children, width);
      counts = Arrays.copyOf(counts, width);
      keys = Arrays.copyOf(keys, 2 * width);
    }
  }

  public RowTree(int columns) {
    this.columns = columns;
    root = new Branch(owner);
  }

  /** An equal tree, in constant time. */
  public RowTree fork() {
    owner = new Object();
    RowTree fork = new RowTree(columns);
    fork.root = root;
    fork.leafBytes = leafBytes;
    return fork;
  }

  public int size() {
    return root.size;
  }

  public long heapBytes() {
    return FIXED_BYTES + leafBytes;
  }

  public long get(int rank, int column) {
    int rest = Objects.checkIndex(rank, size());
    Node node = root;
    while (node instanceof Branch branch) {
      int slot = 0;
      while (rest >= branch.counts[slot]) {
        rest -= branch.counts[slot++];
      }
      node = branch.children[slot];
    }
    return leaf(node).get(rest, column);
  }

  /** How many rows sort before this key, which is the rank of its row if it has one. */
  public int countBelow(long first, long second) {
    if (size() == 0) {
      return 0;
    }
    int count = 0;
    Node node = root;
    while (node instanceof Branch branch) {
      int slot = branch.slotOf(first, second);
      count += branch.countBefore(slot);
      node = branch.children[slot];
    }
    return count + leaf(node).countBelow(first, second);
  }

  public void add(long... row) {
    if (size() == 0) {
      RowLeaf only = new RowLeaf(owner, columns);
      only.add(row);
      append(only);
      return;
    }
    grow(
        row[0],
        row[1],
        1,
        leaf -> {
          leaf.add(row);
          return leaf.size == RowLeaf.CAPACITY ? leaf.split() : null;
        });
  }

  /** Removes a row that must be there, and gives the rank that it had. */
  public int remove(long first, long second) {
    root = writable(root);
    int rank = removeUnder(root, first, second);
    while (root.children.length == 1 && root.children[0] instanceof Branch only) {
      root = only;
    }
    return rank;
  }

  /** Writes the rows in order, each leaf of them to a writer of its own. */
  public void write(Supplier<EffectWriter> writers) {
    writeUnder(root, writers);
  }

  /** Adds, behind all rows, those that {@link #write} gave to one writer. */
  public void read(EffectReader in) {
    RowLeaf leaf = new RowLeaf(owner, columns);
    leaf.read(in);
    append(leaf);
  }

  private void append(RowLeaf last) {
    if (size() > 0) {
      grow(Long.MAX_VALUE, Long.MAX_VALUE, last.size, unused -> last);
      return;
    }
    root = new Branch(owner);
    root.insert(0, last);
    root.size = last.size;
    leafBytes = last.heapBytes();
  }

  /** Gives the leaf of a key to a change, which adds rows and may return a leaf to follow it. */
  private void grow(long first, long second, int rows, Function<RowLeaf, @Nullable Node> change) {
    root = writable(root);
    Node later = growUnder(root, first, second, rows, change);
    if (later != null) {
      Node earlier = root;
      root = new Branch(owner);
      root.insert(0, earlier);
      root.insert(1, later);
      root.size = earlier.size + later.size;
    }
  }

  private @Nullable Node growUnder(
      Node node, long first, long second, int rows, Function<RowLeaf, @Nullable Node> change) {
    if (!(node instanceof Branch branch)) {
      leafBytes -= leaf(node).heapBytes();
      Node later = change.apply(leaf(node));
      leafBytes += leaf(node).heapBytes() + (later == null ? 0 : leaf(later).heapBytes());
      return later;
    }
    int slot = branch.slotOf(first, second);
    Node child = writableChild(branch, slot);
    Node later = growUnder(child, first, second, rows, change);
    branch.size += rows;
    branch.counts[slot] = child.size;
    if (later != null) {
      branch.insert(slot + 1, later);
    }
    return branch.children.length > MAX_CHILDREN ? branch.split() : null;
  }

  private int removeUnder(Node node, long first, long second) {
    if (!(node instanceof Branch branch)) {
      RowLeaf leaf = leaf(node);
      int row = leaf.countBelow(first, second);
      if (row == leaf.size || leaf.get(row, 0) != first || leaf.get(row, 1) != second) {
        throw new IllegalStateException("an index lacks one of its rows");
      }
      leafBytes -= leaf.heapBytes();
      leaf.removeAt(row);
      leafBytes += leaf.size == 0 ? 0 : leaf.heapBytes();
      return row;
    }
    int slot = branch.slotOf(first, second);
    Node child = writableChild(branch, slot);
    int rank = branch.countBefore(slot) + removeUnder(child, first, second);
    branch.size--;
    if (--branch.counts[slot] == 0) {
      branch.remove(slot);
    } else if (child instanceof RowLeaf && child.size < SPARSE_ROWS) {
      // The first leaf is left alone, as a queue is about to empty it.
      mergeWithPrevious(branch, slot);
    }
    return rank;
  }

  private void mergeWithPrevious(Branch parent, int slot) {
    if (slot > 0 && parent.counts[slot - 1] + parent.counts[slot] <= MERGED_ROWS) {
      RowLeaf previous = leaf(writableChild(parent, slot - 1));
      RowLeaf merged = leaf(parent.children[slot]);
      leafBytes -= previous.heapBytes() + merged.heapBytes();
      previous.append(merged);
      leafBytes += previous.heapBytes();
      parent.counts[slot - 1] = previous.size;
      parent.remove(slot);
    }
  }

  private static void writeUnder(Node node, Supplier<EffectWriter> writers) {
    if (node instanceof Branch branch) {
      for (Node child : branch.children) {
        writeUnder(child, writers);
      }
    } else {
      leaf(node).write(writers.get());
    }
  }

  private Branch writable(Branch branch) {
    return branch.owner == owner ? branch : branch.copyFor(owner);
  }

  private Node writableChild(Branch parent, int slot) {
    if (parent.children[slot].owner != owner) {
      parent.children[slot] = parent.children[slot].copyFor(owner);
    }
    return parent.children[slot];
  }

  private static RowLeaf leaf(Node node) {
    return (RowLeaf) node;
  }
}
