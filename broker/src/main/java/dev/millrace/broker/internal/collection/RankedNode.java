package dev.millrace.broker.internal.collection;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A node of a {@link RankedTree}. Its slots lie in a window that slides along the arrays, so that
 * both ends change without copying. A leaf's slot is an element and its order. A branch's slot is a
 * child, how many elements lie under it, and the first of them.
 */
final class RankedNode {
  static final int CAPACITY = 64;

  private static final RankedNode[] NO_CHILDREN = {};
  private static final int[] NO_COUNTS = {};

  final @Nullable Object owner;
  final RankedNode[] children;
  final int[] counts;
  long[] orders;
  Object[] elements;
  int start;
  int end;

  RankedNode(@Nullable Object owner, boolean leaf, int capacity) {
    this.owner = owner;
    orders = new long[capacity];
    elements = new Object[capacity];
    children = leaf ? NO_CHILDREN : new RankedNode[capacity];
    counts = leaf ? NO_COUNTS : new int[capacity];
  }

  RankedNode copyFor(@Nullable Object newOwner) {
    RankedNode copy = new RankedNode(newOwner, isLeaf(), orders.length);
    copy.append(this, start, end);
    return copy;
  }

  boolean isLeaf() {
    return children.length == 0;
  }

  int width() {
    return end - start;
  }

  /** How many elements lie under the slots before this one. */
  int countBefore(int slot) {
    if (isLeaf()) {
      return slot - start;
    }
    int count = 0;
    for (int before = start; before < slot; before++) {
      count += counts[before];
    }
    return count;
  }

  /** Makes a slot after {@code position} others in a node that is not full, and returns it. */
  int open(int position) {
    if (start > 0 && (position < width() / 2)) {
      copy(this, start, start - 1, position);
      return --start + position;
    }
    makeRoomAtEnd(1);
    int slot = start + position;
    copy(this, slot, slot + 1, end - slot);
    end++;
    return slot;
  }

  void close(int slot) {
    if (slot - start < width() / 2) {
      copy(this, start, start + 1, slot - start);
      clear(start, ++start);
    } else {
      copy(this, slot + 1, slot, end - slot - 1);
      truncate(end - 1);
    }
    if (start == end) {
      start = 0;
      end = 0;
    }
  }

  void truncate(int newEnd) {
    clear(newEnd, end);
    end = newEnd;
  }

  void append(RankedNode source, int from, int to) {
    makeRoomAtEnd(to - from);
    copy(source, from, end, to - from);
    end += to - from;
  }

  void setChild(int slot, RankedNode child) {
    children[slot] = child;
    counts[slot] = child.countBefore(child.end);
    noteFirstOf(slot, child);
  }

  void noteFirstOf(int slot, RankedNode child) {
    orders[slot] = child.orders[child.start];
    // Most changes leave it as it was, and a store costs a write barrier.
    if (elements[slot] != child.elements[child.start]) {
      elements[slot] = child.elements[child.start];
    }
  }

  private void makeRoomAtEnd(int slots) {
    if (end + slots <= orders.length) {
      return;
    }
    int width = width();
    copy(this, start, 0, width);
    truncate(width);
    start = 0;
    // Only a leaf that is the whole tree is ever below full capacity.
    if (width + slots > orders.length) {
      orders = Arrays.copyOf(orders, orders.length * 2);
      elements = Arrays.copyOf(elements, orders.length);
    }
  }

  private void copy(RankedNode source, int from, int to, int length) {
    if (length > 0) {
      System.arraycopy(source.orders, from, orders, to, length);
      System.arraycopy(source.elements, from, elements, to, length);
      if (!isLeaf()) {
        System.arraycopy(source.children, from, children, to, length);
        System.arraycopy(source.counts, from, counts, to, length);
      }
    }
  }

  private void clear(int from, int to) {
    Arrays.fill(elements, from, to, null);
    if (!isLeaf()) {
      Arrays.fill(children, from, to, null);
    }
  }
}
