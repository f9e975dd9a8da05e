package dev.millrace.broker.internal.types.stream;

import org.jspecify.annotations.Nullable;

/** A delivery that awaits its acknowledgement. It never changes, so forks share it. */
public final class PendingEntry {
  /** The delivery time of an entry that was given back, which makes it the most idle of all. */
  public static final long RELEASED_AT_MILLIS = 0;

  private final StreamId id;
  private final byte @Nullable [] consumer;
  private final long deliveredAtMillis;
  private final long deliveries;

  /** Orders the deliveries of one millisecond. */
  final long serial;

  PendingEntry(
      StreamId id,
      byte @Nullable [] consumer,
      long deliveredAtMillis,
      long deliveries,
      long serial) {
    this.id = id;
    this.consumer = consumer;
    this.deliveredAtMillis = deliveredAtMillis;
    this.deliveries = deliveries;
    this.serial = serial;
  }

  public StreamId id() {
    return id;
  }

  /** Its holder's name, or null once it was given back. */
  public byte @Nullable [] consumer() {
    return consumer;
  }

  public long deliveredAtMillis() {
    return deliveredAtMillis;
  }

  public long deliveries() {
    return deliveries;
  }

  /** The count after one more delivery. It stops at its greatest value. */
  public long nextDeliveries() {
    return deliveries == Long.MAX_VALUE ? deliveries : deliveries + 1;
  }

  public long idleMillis(long nowMillis) {
    return Math.max(0, nowMillis - deliveredAtMillis);
  }

  /** Whether it is idle enough to be claimed. One that was given back always is. */
  public boolean isIdleFor(long minIdleMillis, long nowMillis) {
    return consumer == null || idleMillis(nowMillis) >= minIdleMillis;
  }
}
