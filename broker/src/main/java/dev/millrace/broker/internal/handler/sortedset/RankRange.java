package dev.millrace.broker.internal.handler.sortedset;

/** The ranks of a sorted set from {@code from} up to but without {@code to}. */
record RankRange(int from, int to) {
  static final RankRange NONE = new RankRange(0, 0);

  static RankRange between(int from, int to) {
    return from < to ? new RankRange(from, to) : NONE;
  }

  int size() {
    return to - from;
  }

  /** What {@code LIMIT offset count} leaves, counted from the end at which reading starts. */
  RankRange limit(long offset, long count, boolean reversed) {
    if (offset < 0 || offset >= size()) {
      return NONE;
    }
    int skipped = (int) offset;
    int kept = count < 0 ? size() - skipped : (int) Math.min(count, size() - skipped);
    return reversed
        ? between(to - skipped - kept, to - skipped)
        : between(from + skipped, from + skipped + kept);
  }
}
