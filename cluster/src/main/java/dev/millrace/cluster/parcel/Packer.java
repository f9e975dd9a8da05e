package dev.millrace.cluster.parcel;

import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.ArrayDeque;
import java.util.Queue;

/** A line of items, which leave in parcels for an {@link Unpacker}. Not thread-safe. */
public final class Packer {
  /** A parcel passes this by a few bytes at most. */
  public static final int PARCEL_BYTES = 1 << 20;

  private final Queue<byte[]> items = new ArrayDeque<>();

  /** How much of the first item has left. */
  private int offset;

  private long waitingBytes;

  /** The item must not change afterwards. */
  public void add(byte[] item) {
    items.add(item);
    waitingBytes += item.length;
  }

  public boolean isEmpty() {
    return items.isEmpty();
  }

  public long waitingBytes() {
    return waitingBytes;
  }

  /**
   * Fills a parcel with pieces. Each has its item's length, its own offset there, and its bytes.
   */
  public byte[] nextParcel() {
    EffectWriter parcel = new EffectWriter();
    while (!items.isEmpty() && parcel.length() < PARCEL_BYTES) {
      byte[] item = items.element();
      int count = Math.min(item.length - offset, PARCEL_BYTES - parcel.length());
      parcel.putLong(item.length).putLong(offset).putBytes(item, offset, count);
      waitingBytes -= count;
      offset += count;
      if (offset == item.length) {
        items.remove();
        offset = 0;
      }
    }
    return parcel.toBytes();
  }

  /** Drops the waiting items, and counts them. */
  public int clear() {
    int dropped = items.size();
    items.clear();
    offset = 0;
    waitingBytes = 0;
    return dropped;
  }
}
