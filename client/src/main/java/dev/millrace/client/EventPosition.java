package dev.millrace.client;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;

/** The id of the latest event that has been handled in each partition. It is immutable. */
final class EventPosition {
  private final long[] ids;

  EventPosition(long[] ids) {
    this.ids = ids;
  }

  /** Reads what {@link #toString} gave, or 0 for the beginning of every partition. */
  static EventPosition parse(String text, int partitions) {
    if (text.equals("0")) {
      return new EventPosition(new long[partitions]);
    }
    String[] ids = text.split("\\.", -1);
    if (ids.length != partitions || !Arrays.stream(ids).allMatch(id -> id.matches("\\d{1,18}"))) {
      throw new IllegalArgumentException(
          "a position in this queue's events is 0, or "
              + (partitions == 1 ? "an event's id" : partitions + " event ids joined by dots"));
    }
    return new EventPosition(Arrays.stream(ids).mapToLong(Long::parseLong).toArray());
  }

  long in(int partition) {
    return ids[partition];
  }

  EventPosition with(int partition, long id) {
    long[] changed = ids.clone();
    changed[partition] = id;
    return new EventPosition(changed);
  }

  @Override
  public String toString() {
    return Arrays.stream(ids).mapToObj(Long::toString).collect(joining("."));
  }
}
