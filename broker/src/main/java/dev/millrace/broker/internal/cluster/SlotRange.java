package dev.millrace.broker.internal.cluster;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** Consecutive hash slots, both ends included. */
public record SlotRange(int first, int last) {
  /** The runs of a set of slots, in order. */
  public static List<SlotRange> of(BitSet slots) {
    List<SlotRange> ranges = new ArrayList<>();
    int first = slots.nextSetBit(0);
    while (first >= 0) {
      int end = slots.nextClearBit(first);
      ranges.add(new SlotRange(first, end - 1));
      first = slots.nextSetBit(end);
    }
    return List.copyOf(ranges);
  }

  public int size() {
    return last - first + 1;
  }

  /** As {@code CLUSTER NODES} spells it. */
  @Override
  public String toString() {
    return first == last ? Integer.toString(first) : first + "-" + last;
  }
}
