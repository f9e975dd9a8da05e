package dev.millrace.server.main;

/**
 * Says when the heap is worth shrinking: once after each burst, when the server has been quiet for
 * a while. It is quiet while it allocates too little to cause a collection, so health checks and
 * waiting workers do not count as work. For one thread, which looks at even intervals.
 */
final class TrimRule {
  static final int QUIET_LOOKS = 3;

  /** Less than this is not worth a collection. */
  private static final long MIN_GAIN_BYTES = 32 << 20;

  /** Fewer collections than this have touched little of the heap that the JVM began with. */
  private static final long MIN_COLLECTIONS = 3;

  private long lastCollections;
  private int quietLooks;

  // The least that the heap has been since the last trim, and the most that the data has.
  private long leastHeapBytes;
  private long mostDataBytes;

  /**
   * Takes one look.
   *
   * @param collections how many the JVM has made so far
   * @param heapBytes what the JVM has taken from the system for its heap
   */
  boolean isDue(long collections, long heapBytes, long dataBytes) {
    quietLooks = collections == lastCollections ? Math.min(quietLooks + 1, QUIET_LOOKS) : 0;
    lastCollections = collections;
    noteHeap(heapBytes);
    mostDataBytes = Math.max(mostDataBytes, dataBytes);
    boolean heapGrew = heapBytes - leastHeapBytes > MIN_GAIN_BYTES;
    boolean dataShrank = mostDataBytes - dataBytes > Math.max(MIN_GAIN_BYTES, dataBytes);
    if (!isQuiet() || collections < MIN_COLLECTIONS || !(heapGrew || dataShrank)) {
      return false;
    }
    leastHeapBytes = heapBytes;
    mostDataBytes = dataBytes;
    return true;
  }

  /** Notes the heap's size between looks, such as right after a trim. */
  void noteHeap(long heapBytes) {
    leastHeapBytes = Math.min(leastHeapBytes, heapBytes);
  }

  boolean isQuiet() {
    return quietLooks == QUIET_LOOKS;
  }
}
