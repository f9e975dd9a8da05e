package dev.millrace.broker.internal.bytes;

/** What objects take on this JVM's heap, for the estimates that {@code maxmemory} rests on. */
public final class Heap {
  /** HotSpot compresses references in heaps below 32 GB, except under ZGC. */
  public static final int REFERENCE_BYTES =
      System.getProperty("java.vm.compressedOopsMode") == null ? 8 : 4;

  /** G1 aims at 2,048 regions of 1 to 32 MB each, rounded up to a power of two. */
  private static final long REGION_BYTES =
      Math.min(
          32 << 20,
          Math.max(1 << 20, Long.highestOneBit(Runtime.getRuntime().maxMemory() / 1024 - 1)));

  private Heap() {}

  /** For a few objects of mixed fields, given what they take with compressed references. */
  public static int objectBytes(int compressedBytes) {
    return REFERENCE_BYTES == 4 ? compressedBytes : compressedBytes * 4 / 3;
  }

  /** G1 starts an array in a new region unless it fits, and gives a large one whole regions. */
  static long withRegionWaste(long bytes) {
    if (bytes < REGION_BYTES / 8) {
      return bytes;
    }
    return bytes <= REGION_BYTES / 2
        ? REGION_BYTES / (REGION_BYTES / bytes)
        : (bytes + REGION_BYTES - 1) & -REGION_BYTES;
  }
}
