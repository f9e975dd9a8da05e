package dev.millrace.cluster.rdb;

/** What a file that was imported or written holds. */
public record Summary(long keys, int routes, int libraries, long bytes) {
  @Override
  public String toString() {
    return "%d keys, %d expiry routes and %d function libraries (%s)"
        .formatted(keys, routes, libraries, Meter.megabytes(bytes));
  }
}
