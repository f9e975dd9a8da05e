package dev.millrace.broker.internal.handler.common;

/** The part of a sequence that a {@code start} and an inclusive {@code stop} name. */
public record IndexRange(int from, int count) {
  /** Negative indexes count from the end, and what lies outside the sequence is left out. */
  public static IndexRange of(long start, long stop, int size) {
    long first = start < 0 ? Math.max(start + size, 0) : start;
    long last = stop < 0 ? stop + size : Math.min(stop, size - 1);
    return first > last
        ? new IndexRange(0, 0)
        : new IndexRange((int) first, (int) (last - first + 1));
  }
}
