package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.config.HeapShares;

/**
 * The levels up to which the data may grow, lowest first. Finished work does not count against
 * them, because it can be given up.
 *
 * @param limitBytes past it, producers are refused
 * @param ceilingBytes past it, nothing may grow the data
 * @param reserveBytes the stretch below the ceiling that is kept for work that has begun
 */
record Watermarks(long limitBytes, long ceilingBytes, long reserveBytes) {
  private static final long MIN_HISTORY_BYTES = 64 << 10;
  private static final long MIN_DISK_RESERVE_BYTES = 4 << 20;

  /** A low limit takes no heap away, so the reserve then lies where it would by default. */
  static Watermarks ofHeap(HeapShares heap, long limitBytes) {
    long shareBytes = Math.max(limitBytes, heap.dataBytes());
    long reserveBytes = heap.reserveBytes(shareBytes);
    return new Watermarks(limitBytes, shareBytes + reserveBytes, reserveBytes);
  }

  /** For a disk that has become short while the data had this size. */
  Watermarks onShortDisk(long dataBytes) {
    long reserve = Math.min(reserveBytes, Math.max(MIN_DISK_RESERVE_BYTES, dataBytes / 8));
    return new Watermarks(
        Math.min(limitBytes, dataBytes), Math.min(ceilingBytes, dataBytes + reserve), reserve);
  }

  Watermarks withCeiling(long bytes) {
    return new Watermarks(limitBytes, bytes, reserveBytes);
  }

  /** Where the reserve begins. */
  long baseBytes() {
    return ceilingBytes - reserveBytes;
  }

  /** Below it, no step of ordinary size can reach the next level. */
  long cautionBytes() {
    return baseBytes() + reserveBytes / 4;
  }

  /** Past it, only consumers may grow the data. */
  long upkeepBytes() {
    return baseBytes() + reserveBytes / 2;
  }

  /** The finished work that is kept even past the limit, so that fresh results can be read. */
  long sparedHistoryBytes() {
    return Math.max(MIN_HISTORY_BYTES, limitBytes / 32);
  }
}
