package dev.millrace.broker.internal.handler.key;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Orders elements by numbers or by texts. Those that tie keep their order. */
final class Sorter {
  /** With no more than one in this many wanted, a heap of the best beats sorting all. */
  private static final int HEAP_SHARE = 16;

  /** Where an element stands. It sorts by {@code lead}, and on a tie by {@code text}. */
  @SuppressWarnings("ArrayRecordComponent") // Items are never tested for equality.
  private record Item(int index, long lead, byte @Nullable [] text) {}

  private final boolean descending;
  private final List<byte[]> elements;

  // An item is made only where it must be compared, as the collector would have to copy them all.
  private final long[] leads;
  private final byte[] @Nullable [] texts;

  /** Each element then needs its number or its text. */
  Sorter(List<byte[]> elements, boolean descending) {
    this.elements = elements;
    this.descending = descending;
    leads = new long[elements.size()];
    texts = new byte[elements.size()][];
  }

  /** Among equal numbers, the element's own bytes decide. */
  void weigh(int index, double number) {
    // Adding zero turns minus zero into zero.
    long bits = Double.doubleToRawLongBits(number + 0.0);
    set(index, bits < 0 ? bits ^ Long.MAX_VALUE : bits, elements.get(index));
  }

  /** A null text is less than any other. */
  void weigh(int index, byte @Nullable [] text) {
    long firstBytes = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      firstBytes = firstBytes << Byte.SIZE | (text != null && i < text.length ? text[i] & 0xFF : 0);
    }
    set(index, firstBytes ^ Long.MIN_VALUE, text);
  }

  /** The elements of the ranks from {@code from} up to but without {@code to}. */
  List<byte[]> range(int from, int to) {
    if (from == to) {
      return List.of();
    }
    int[] sorted = to < leads.length / HEAP_SHARE ? least(to) : all();
    List<byte[]> range = new ArrayList<>(to - from);
    for (int rank = from; rank < to; rank++) {
      range.add(elements.get(sorted[rank]));
    }
    return range;
  }

  private void set(int index, long lead, byte @Nullable [] text) {
    leads[index] = descending ? ~lead : lead;
    texts[index] = text;
  }

  private Item item(int index) {
    return new Item(index, leads[index], texts[index]);
  }

  private int[] least(int count) {
    PriorityQueue<Item> best = new PriorityQueue<>(Collections.reverseOrder(this::compare));
    for (int index = 0; index < leads.length; index++) {
      if (index < count) {
        best.add(item(index));
      } else if (leads[index] <= best.element().lead && compare(item(index), best.element()) < 0) {
        best.remove();
        best.add(item(index));
      }
    }
    return best.stream().sorted(this::compare).mapToInt(Item::index).toArray();
  }

  /** Sorts bare numbers first, each a lead whose low bits give way to an index, and then ties. */
  private int[] all() {
    long indexMask = Integer.highestOneBit(leads.length) * 2L - 1;
    long[] keys = new long[leads.length];
    for (int index = 0; index < keys.length; index++) {
      keys[index] = (leads[index] & ~indexMask) | index;
    }
    Arrays.sort(keys);
    int[] sorted = new int[keys.length];
    for (int rank = 0, firstTied = 0; rank < keys.length; rank++) {
      sorted[rank] = (int) (keys[rank] & indexMask);
      if (rank + 1 == keys.length || (keys[rank] | indexMask) != (keys[rank + 1] | indexMask)) {
        if (rank > firstTied) {
          sortTies(sorted, firstTied, rank + 1);
        }
        firstTied = rank + 1;
      }
    }
    return sorted;
  }

  private void sortTies(int[] indexes, int from, int to) {
    Item[] tied = new Item[to - from];
    Arrays.setAll(tied, i -> item(indexes[from + i]));
    Arrays.sort(tied, this::compare);
    for (int i = 0; i < tied.length; i++) {
      indexes[from + i] = tied[i].index;
    }
  }

  private int compare(Item first, Item second) {
    if (first.lead != second.lead) {
      return Long.compare(first.lead, second.lead);
    }
    int order = Arrays.compareUnsigned(first.text, second.text);
    return order == 0 ? first.index - second.index : descending ? -order : order;
  }
}
