package dev.millrace.broker.command.family;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Orders elements by numbers or by texts. Those that tie stay in the order of their adding. */
final class Sorter {
  /** With no more than one in this many wanted, a heap of the best beats sorting all. */
  private static final int HEAP_SHARE = 16;

  /** An element and where it stood. It sorts by {@code lead}, and on a tie by {@code text}. */
  @SuppressWarnings("ArrayRecordComponent") // Items are never tested for equality.
  private record Item(byte[] element, int index, long lead, byte @Nullable [] text) {}

  private final boolean descending;
  private final List<Item> items = new ArrayList<>();

  Sorter(boolean descending) {
    this.descending = descending;
  }

  /** Among equal numbers, the element's own bytes decide. */
  void add(byte[] element, double number) {
    // Adding zero turns minus zero into zero.
    long bits = Double.doubleToRawLongBits(number + 0.0);
    addItem(element, bits < 0 ? bits ^ Long.MAX_VALUE : bits, element);
  }

  /** A null text is less than any other. */
  void add(byte[] element, byte @Nullable [] text) {
    long firstBytes = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      firstBytes = firstBytes << Byte.SIZE | (text != null && i < text.length ? text[i] & 0xFF : 0);
    }
    addItem(element, firstBytes ^ Long.MIN_VALUE, text);
  }

  /** The elements of the ranks from {@code from} up to but without {@code to}. */
  List<byte[]> range(int from, int to) {
    if (from == to) {
      return List.of();
    }
    Item[] sorted = to < items.size() / HEAP_SHARE ? least(to) : all();
    return Arrays.stream(sorted, from, to).map(Item::element).toList();
  }

  private void addItem(byte[] element, long lead, byte @Nullable [] text) {
    items.add(new Item(element, items.size(), descending ? ~lead : lead, text));
  }

  private Item[] least(int count) {
    PriorityQueue<Item> best = new PriorityQueue<>(Collections.reverseOrder(this::compare));
    best.addAll(items.subList(0, count));
    for (Item item : items.subList(count, items.size())) {
      if (compare(item, best.element()) < 0) {
        best.remove();
        best.add(item);
      }
    }
    return best.stream().sorted(this::compare).toArray(Item[]::new);
  }

  /** Sorts bare numbers first, each a lead whose low bits give way to an index, and then ties. */
  private Item[] all() {
    long indexMask = Integer.highestOneBit(items.size()) * 2L - 1;
    long[] keys = new long[items.size()];
    Arrays.setAll(keys, index -> (items.get(index).lead & ~indexMask) | index);
    Arrays.sort(keys);
    Item[] sorted = new Item[keys.length];
    for (int rank = 0, firstTied = 0; rank < keys.length; rank++) {
      sorted[rank] = items.get((int) (keys[rank] & indexMask));
      if (rank + 1 == keys.length || (keys[rank] | indexMask) != (keys[rank + 1] | indexMask)) {
        Arrays.sort(sorted, firstTied, rank + 1, this::compare);
        firstTied = rank + 1;
      }
    }
    return sorted;
  }

  private int compare(Item first, Item second) {
    if (first.lead != second.lead) {
      return Long.compare(first.lead, second.lead);
    }
    int order = Arrays.compareUnsigned(first.text, second.text);
    return order == 0 ? first.index - second.index : descending ? -order : order;
  }
}
