package dev.millrace.broker.internal.handler.key;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Orders elements by numbers or by texts. Those that tie keep their order. */
final class Sorter {
  /**
   * If at most one element in this many is wanted, keeping the best in a heap is quicker than
   * sorting them all.
   */
  private static final int HEAP_SHARE = 16;

  /** An element's sort key. Items are ordered by {@code prefix}, and on a tie by {@code text}. */
  @SuppressWarnings("ArrayRecordComponent") // Items are never tested for equality.
  private record Item(int index, long prefix, byte @Nullable [] text) {}

  private final boolean descending;
  private final List<byte[]> elements;

  // The first 64 bits of each sort key. An Item is made only when one must be compared,
  // since the garbage collector would have to copy an object for every element.
  private final long[] prefixes;
  private final byte[] @Nullable [] texts;

  /** The caller must then give each element its number or text with {@code setSortKey}. */
  Sorter(List<byte[]> elements, boolean descending) {
    this.elements = elements;
    this.descending = descending;
    prefixes = new long[elements.size()];
    texts = new byte[elements.size()][];
  }

  /** Among equal numbers, the element's own bytes decide. */
  void setSortKey(int index, double number) {
    // Adding zero turns minus zero into zero.
    long bits = Double.doubleToRawLongBits(number + 0.0);
    set(index, bits < 0 ? bits ^ Long.MAX_VALUE : bits, elements.get(index));
  }

  /** A null text is less than any other. */
  void setSortKey(int index, byte @Nullable [] text) {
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
    int[] sorted = to < prefixes.length / HEAP_SHARE ? least(to) : all();
    List<byte[]> range = new ArrayList<>(to - from);
    for (int rank = from; rank < to; rank++) {
      range.add(elements.get(sorted[rank]));
    }
    return range;
  }

  private void set(int index, long prefix, byte @Nullable [] text) {
    prefixes[index] = descending ? ~prefix : prefix;
    texts[index] = text;
  }

  private Item item(int index) {
    return new Item(index, prefixes[index], texts[index]);
  }

  private int[] least(int count) {
    PriorityQueue<Item> best = new PriorityQueue<>(Collections.reverseOrder(this::compare));
    for (int index = 0; index < prefixes.length; index++) {
      if (index < count) {
        best.add(item(index));
      } else if (prefixes[index] <= best.element().prefix
          && compare(item(index), best.element()) < 0) {
        best.remove();
        best.add(item(index));
      }
    }
    return best.stream().sorted(this::compare).mapToInt(Item::index).toArray();
  }

  /**
   * Sorts an array of longs, each a prefix with its low bits replaced by the element's index. Then
   * it sorts each run of ties in full.
   */
  private int[] all() {
    long indexMask = Integer.highestOneBit(prefixes.length) * 2L - 1;
    long[] keys = new long[prefixes.length];
    for (int index = 0; index < keys.length; index++) {
      keys[index] = (prefixes[index] & ~indexMask) | index;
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
    if (first.prefix != second.prefix) {
      return Long.compare(first.prefix, second.prefix);
    }
    int order = Arrays.compareUnsigned(first.text, second.text);
    return order == 0 ? first.index - second.index : descending ? -order : order;
  }
}
