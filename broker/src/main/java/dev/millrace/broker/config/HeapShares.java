package dev.millrace.broker.config;

/**
 * How a broker divides its heap. What is not named here is for the journal's buffers and the
 * collector.
 *
 * @param heapBytes the JVM's maximum heap, or a replica's part of its node's
 */
public record HeapShares(long heapBytes) {
  public static final HeapShares WHOLE = new HeapShares(Runtime.getRuntime().maxMemory());

  /**
   * Above all that a running broker can reach, so that the same heap always loads it again. It is
   * of the whole heap, since a replica's part may have shrunk after its data was stored.
   */
  public static final long LOADABLE_BYTES = WHOLE.heapBytes / 20 * 17;

  /** For one of this many brokers in the JVM. */
  public static HeapShares oneOf(int brokers) {
    return new HeapShares(WHOLE.heapBytes / brokers);
  }

  /** The data, unless {@code maxmemory} is set. */
  public long dataBytes() {
    return heapBytes / 5 * 2;
  }

  /** The data together with the old versions that a snapshot keeps alive. */
  public long dataAndSnapshotBytes() {
    return heapBytes / 20 * 13;
  }

  /** What a snapshot may keep alive even so, when {@code maxmemory} is high. */
  public long minSnapshotBytes() {
    return heapBytes / 20;
  }

  /** The most that {@code maxmemory} can give the data. */
  public long maxDataBytes() {
    return heapBytes / 3 * 2;
  }

  /** How far consumers, and a step that has begun, may take the data past its limit. */
  public long reserveBytes() {
    return heapBytes / 8;
  }

  /** All clients together, unless {@code maxmemory-clients} is set, and one client's output. */
  public long clientsBytes() {
    return heapBytes / 5;
  }

  /** One client's input, and so one string. Parsing and journalling each copy it. */
  public long inputBytes() {
    return heapBytes / 8;
  }

  /** One reply. It is below the share of all clients, so that a refusal comes before a closing. */
  public long replyBytes() {
    return heapBytes / 6;
  }

  /** The jobs of one take. With a last job as large as any input, they fit a client's output. */
  public long takeBytes() {
    return heapBytes / 16;
  }

  /** The buffer of one step's record while it grows: the last resort, if no estimate foresaw it. */
  public long recordBytes() {
    return heapBytes / 3;
  }

  /** The record of which clients have cached which keys. */
  public long trackingBytes() {
    return heapBytes / 16;
  }

  /** What one run of a script keeps alive in Lua values, and its largest reply. */
  public long scriptBytes() {
    return heapBytes / 4;
  }

  /** Compiling one script. */
  public long compilerBytes() {
    return heapBytes / 2;
  }

  /** What all function libraries keep in their variables from one call to the next. */
  public long libraryBytes() {
    return heapBytes / 16;
  }

  /** The changes to moving slots that are not yet copied. */
  public long moveBacklogBytes() {
    return heapBytes / 16;
  }
}
