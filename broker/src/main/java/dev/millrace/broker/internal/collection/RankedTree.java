package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.bytes.Heap;
import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Elements sorted by a {@code long} that is called their <em>order</em>, and then by a comparator.
 * Ranks count from 0.
 *
 * <p>It is a B+tree whose branches count the elements under each child. Orders lie beside the
 * elements, so a search reads an element only on a tie. A node that overflows at either edge of the
 * tree stays full, which suits a queue; a sparse node merges with a neighbour and never borrows.
 *
 * <p>A fork shares every node, and each side copies a node before it first writes there. Elements
 * stay shared. One thread at a time may change a tree; another may read a tree that is only forked.
 */
public final class RankedTree<E> {
  /** Sees an element and its order. It must not change the tree. */
  @FunctionalInterface
  public interface Probe<E> {
    boolean test(long order, E element);
  }

  private static final int FIRST_CAPACITY = 2;
  private static final int MIN_SHRUNK_CAPACITY = 8;
  private static final int SPARSE_WIDTH = RankedNode.CAPACITY / 4;
  private static final int MERGED_WIDTH = RankedNode.CAPACITY * 3 / 4;
  private static final int TREE_BYTES = Heap.objectBytes(32);
  private static final int NODE_BYTES = Heap.objectBytes(72);
  private static final int SLOT_BYTES = Long.BYTES + Heap.REFERENCE_BYTES;

  private final Comparator<? super E> ties;
  private @Nullable Object owner;
  private RankedNode root;
  private int nodes = 1;
  private int size;

  /** An empty tree. Elements that compare as equal stay in the order of their adding. */
  public RankedTree(Comparator<? super E> ties) {
    this.ties = ties;
    root = new RankedNode(null, true, FIRST_CAPACITY);
  }

  private RankedTree(RankedTree<E> original) {
    ties = original.ties;
    owner = new Object();
    root = original.root;
    nodes = original.nodes;
    size = original.size;
  }

  /** An equal tree, in constant time. */
  public RankedTree<E> fork() {
    owner = new Object();
    return new RankedTree<>(this);
  }

  public int size() {
    return size;
  }

  public boolean isEmpty() {
    return size == 0;
  }

  /** The heap that the tree takes, without its elements. */
  public long heapBytes() {
    return TREE_BYTES + (long) nodes * (NODE_BYTES + root.orders.length * SLOT_BYTES);
  }

  public void add(long order, E element) {
    root = writable(root);
    RankedNode overflow = addUnder(root, order, element, true, true);
    if (overflow != null) {
      RankedNode left = root;
      root = newNode(false);
      root.setChild(root.open(0), left);
      root.setChild(root.open(1), overflow);
    }
    size++;
  }

  /** Removes the last element that compares as equal, and says whether there was one. */
  public boolean remove(long order, E element) {
    int rank = rankOf(order, element);
    if (rank >= 0) {
      removeAt(rank);
    }
    return rank >= 0;
  }

  /** Removes an element that must be there. It is mostly the first, which takes no search. */
  @SuppressWarnings("ReferenceEquality")
  public void removePresent(long order, E element) {
    if (first() == element) {
      removeAt(0);
    } else if (!remove(order, element)) {
      throw new IllegalStateException("an index lacks one of its entries");
    }
  }

  public E removeAt(int rank) {
    Objects.checkIndex(rank, size);
    root = writable(root);
    E removed = removeUnder(root, rank);
    size--;
    while (!root.isLeaf() && root.width() == 1) {
      root = root.children[root.start];
      nodes--;
    }
    if (size <= root.orders.length / 4) {
      shrinkRoot();
    }
    return removed;
  }

  /**
   * Frees the spare room of a tree that has become small. It matters because each of many groups or
   * consumers may have a tree.
   */
  private void shrinkRoot() {
    if (root.isLeaf() && root.orders.length > MIN_SHRUNK_CAPACITY) {
      int capacity = Math.max(MIN_SHRUNK_CAPACITY, root.orders.length / 4);
      RankedNode shrunk = new RankedNode(owner, true, capacity);
      shrunk.append(root, root.start, root.end);
      root = shrunk;
    }
  }

  public @Nullable E first() {
    return size == 0 ? null : elementAt(root, root.start);
  }

  /** The least order of a tree that is not empty. */
  public long firstOrder() {
    Objects.checkIndex(0, size);
    return root.orders[root.start];
  }

  public @Nullable E last() {
    RankedNode leaf = lastLeaf();
    return size == 0 ? null : elementAt(leaf, leaf.end - 1);
  }

  public E get(int rank) {
    int rest = Objects.checkIndex(rank, size);
    RankedNode node = root;
    while (!node.isLeaf()) {
      int slot = node.start;
      while (rest >= node.counts[slot]) {
        rest -= node.counts[slot++];
      }
      node = node.children[slot];
    }
    return elementAt(node, node.start + rest);
  }

  public long orderAt(int rank) {
    Objects.checkIndex(rank, size);
    if (root.isLeaf()) {
      return root.orders[root.start + rank];
    }
    long[] found = new long[1];
    visit(
        rank,
        rank + 1,
        (order, element) -> {
          found[0] = order;
          return false;
        });
    return found[0];
  }

  /** The rank of the last element that compares as equal, or -1. */
  public int rankOf(long order, E element) {
    int rank = 0;
    for (RankedNode node = root; ; ) {
      int slot = slotAfter(node, order, element) - 1;
      if (slot < node.start) {
        return -1;
      }
      rank += node.countBefore(slot);
      if (node.isLeaf()) {
        return compare(node, slot, order, element) == 0 ? rank : -1;
      }
      node = node.children[slot];
    }
  }

  /** How many elements have an order less than {@code bound}. */
  public int countBelow(long bound) {
    return countWhile((order, element) -> order < bound);
  }

  /** How many elements pass a test that, once failed, fails for all later ones. */
  public int countWhile(Probe<? super E> below) {
    int count = 0;
    for (RankedNode node = root; ; ) {
      int low = node.start;
      for (int high = node.end; low < high; ) {
        int middle = (low + high) >>> 1;
        if (below.test(node.orders[middle], elementAt(node, middle))) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      if (node.isLeaf() || low == node.start) {
        return count + low - node.start;
      }
      count += node.countBefore(low - 1);
      node = node.children[low - 1];
    }
  }

  /**
   * Visits those ranks from {@code from} up to but not including {@code to} that exist, until the
   * visitor returns false, and says whether it never did.
   */
  public boolean visit(int from, int to, Probe<? super E> visitor) {
    return visitUnder(root, size, from, to, false, visitor);
  }

  /** As {@link #visit}, over the same ranks, but from the highest down. */
  public boolean visitReversed(int from, int to, Probe<? super E> visitor) {
    return visitUnder(root, size, size - Math.min(to, size), size - from, true, visitor);
  }

  /** Here {@code from} and {@code to} count from the end at which the visit starts. */
  private boolean visitUnder(
      RankedNode node, int count, int from, int to, boolean reversed, Probe<? super E> visitor) {
    int step = reversed ? -1 : 1;
    int slot = reversed ? node.end - 1 : node.start;
    int limit = Math.min(to, count);
    if (node.isLeaf()) {
      for (int passed = Math.max(from, 0); passed < limit; passed++) {
        int at = slot + passed * step;
        if (!visitor.test(node.orders[at], elementAt(node, at))) {
          return false;
        }
      }
      return true;
    }
    for (int passed = 0; passed < limit; passed += node.counts[slot], slot += step) {
      int under = node.counts[slot];
      if (passed + under > from
          && !visitUnder(
              node.children[slot], under, from - passed, to - passed, reversed, visitor)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the new right sibling if the node had to split. */
  private @Nullable RankedNode addUnder(
      RankedNode node, long order, E element, boolean leftEdge, boolean rightEdge) {
    int slot = slotAfter(node, order, element);
    RankedNode newChild = null;
    if (!node.isLeaf()) {
      slot = Math.max(slot - 1, node.start);
      RankedNode child = writableChild(node, slot);
      boolean isFirst = leftEdge && slot == node.start;
      newChild = addUnder(child, order, element, isFirst, rightEdge && slot == node.end - 1);
      if (newChild == null) {
        node.counts[slot]++;
        node.noteFirstOf(slot, child);
        return null;
      }
      node.setChild(slot++, child);
    }
    int position = slot - node.start;
    RankedNode target = node;
    RankedNode sibling = null;
    if (node.width() == RankedNode.CAPACITY) {
      boolean atEdge = position == 0 ? leftEdge : position == RankedNode.CAPACITY && rightEdge;
      int kept = atEdge ? position : RankedNode.CAPACITY / 2;
      sibling = newNode(node.isLeaf());
      sibling.append(node, kept, RankedNode.CAPACITY);
      node.truncate(kept);
      if (position >= RankedNode.CAPACITY / 2) {
        target = sibling;
        position -= kept;
      }
    }
    int opened = target.open(position);
    if (newChild == null) {
      target.orders[opened] = order;
      target.elements[opened] = element;
    } else {
      target.setChild(opened, newChild);
    }
    return sibling;
  }

  private E removeUnder(RankedNode node, int rank) {
    if (node.isLeaf()) {
      E removed = elementAt(node, node.start + rank);
      node.close(node.start + rank);
      return removed;
    }
    int slot = node.start;
    int rest = rank;
    while (rest >= node.counts[slot]) {
      rest -= node.counts[slot++];
    }
    RankedNode child = writableChild(node, slot);
    E removed = removeUnder(child, rest);
    if (--node.counts[slot] == 0) {
      node.close(slot);
      nodes--;
    } else {
      node.noteFirstOf(slot, child);
      if (child.width() < SPARSE_WIDTH && !mergeWithNext(node, slot - 1)) {
        mergeWithNext(node, slot);
      }
    }
    return removed;
  }

  private boolean mergeWithNext(RankedNode parent, int slot) {
    if (slot < parent.start || slot + 1 >= parent.end) {
      return false;
    }
    RankedNode next = parent.children[slot + 1];
    if (parent.children[slot].width() + next.width() > MERGED_WIDTH) {
      return false;
    }
    writableChild(parent, slot).append(next, next.start, next.end);
    parent.counts[slot] += parent.counts[slot + 1];
    parent.close(slot + 1);
    nodes--;
    return true;
  }

  /** The first slot that sorts after the given element. */
  private int slotAfter(RankedNode node, long order, E element) {
    int low = node.start;
    int high = node.end;
    if (low < high && node.orders[high - 1] < order) {
      return high;
    }
    while (low < high) {
      int middle = (low + high) >>> 1;
      if (compare(node, middle, order, element) <= 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  private int compare(RankedNode node, int slot, long order, E element) {
    long found = node.orders[slot];
    return found == order ? ties.compare(elementAt(node, slot), element) : found < order ? -1 : 1;
  }

  private RankedNode lastLeaf() {
    RankedNode node = root;
    while (!node.isLeaf()) {
      node = node.children[node.end - 1];
    }
    return node;
  }

  @SuppressWarnings("unchecked") // Only an E is ever stored.
  private E elementAt(RankedNode node, int slot) {
    return (E) node.elements[slot];
  }

  private RankedNode newNode(boolean leaf) {
    nodes++;
    return new RankedNode(owner, leaf, RankedNode.CAPACITY);
  }

  private RankedNode writable(RankedNode node) {
    return node.owner == owner ? node : node.copyFor(owner);
  }

  private RankedNode writableChild(RankedNode parent, int slot) {
    if (parent.children[slot].owner != owner) {
      parent.children[slot] = parent.children[slot].copyFor(owner);
    }
    return parent.children[slot];
  }
}
