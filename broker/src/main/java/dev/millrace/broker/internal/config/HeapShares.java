package dev.millrace.broker.internal.config;

/**
 * How a broker divides its heap, so that the worst cases of all shares fit in it together.
 *
 * <p>The JVM keeps a part for itself and its collector. Of the rest, the data comes first, with its
 * reserve and what a snapshot keeps alive. All other shares are parts of what the data leaves
 * <i>spare</i>, so they shrink as it grows: half goes to the clients, a tenth to the tables of
 * tracking and slot moves, and the remainder to the one step that is running.
 *
 * @param heapBytes the JVM's maximum heap, or a replica's part of its node's
 * @param takenBytes what the data takes now, with the old versions that a snapshot keeps alive, and
 *     the connections by being open
 * @param askedClientsBytes {@code maxmemory-clients}, or zero for the default
 */
public record HeapShares(long heapBytes, long takenBytes, long askedClientsBytes) {
  private static final long JVM_BYTES = Runtime.getRuntime().maxMemory();

  /** The young generation, the program's own objects, and room for the collector to work in. */
  private static final double USABLE =
      Math.max(0.7, Math.min(0.85, 1 - (double) (32 << 20) / JVM_BYTES));

  public static final HeapShares WHOLE = oneOf(1);

  /**
   * Above all that a running broker can reach, so that the same heap always loads it again. It is
   * of the whole heap, since a replica's part may have shrunk after its data was stored.
   */
  public static final long LOADABLE_BYTES = JVM_BYTES / 20 * 17;

  /** The shares beside no data, on default settings. */
  public HeapShares(long heapBytes) {
    this(heapBytes, 0, 0);
  }

  /** For one of this many brokers in the JVM. */
  public static HeapShares oneOf(int brokers) {
    return new HeapShares(JVM_BYTES / brokers);
  }

  public HeapShares with(long takenBytes, long askedClientsBytes) {
    return new HeapShares(heapBytes, takenBytes, askedClientsBytes);
  }

  /** All shares together. */
  public long usableBytes() {
    return (long) (heapBytes * USABLE);
  }

  /** The data, unless {@code maxmemory} is set. */
  public long dataBytes() {
    return heapBytes / 5 * 2;
  }

  /** The most that {@code maxmemory} can give the data. */
  public long maxDataBytes() {
    return heapBytes / 3 * 2;
  }

  /**
   * How far work that has begun may take the data past this share of the heap. A snapshot may keep
   * as much again alive.
   */
  public long reserveBytes(long dataShareBytes) {
    return Math.min(heapBytes / 10, (usableBytes() - dataShareBytes) / 4);
  }

  /** What connections may take just by being open. It is an eighth of the heap by default. */
  public static long connectionsBytes(long reserveBytes) {
    return reserveBytes / 4 * 5;
  }

  /** All clients together: {@code maxmemory-clients}, as far as the data leaves room for it. */
  public long allClientsBytes() {
    return askedClientsBytes == 0 ? clientBytes() : Math.min(askedClientsBytes, spareBytes() / 2);
  }

  /** All clients together, with those that {@code maxmemory-clients} does not apply to. */
  public long clientsShareBytes() {
    return Math.max(allClientsBytes(), clientBytes());
  }

  /** What clients with this limit may reach for a moment, before the largest are closed. */
  public static long peakOf(long clientsBytes) {
    return clientsBytes + Math.min(clientsBytes / 4, Long.MAX_VALUE - clientsBytes);
  }

  /** One client's output. */
  public long clientBytes() {
    return Math.min(heapBytes / 5, spareBytes() / 5 * 2);
  }

  /** One client's input, and so one string. */
  public long inputBytes() {
    return clientBytes() / 8 * 5;
  }

  /** One reply. It is below a client's output, so that a refusal comes before a closing. */
  public long replyBytes() {
    return clientBytes() / 6 * 5;
  }

  /** The jobs of one take. With a last job as large as any input, they fit a client's output. */
  public long takeBytes() {
    return inputBytes() / 2;
  }

  /** The record of which clients have cached which keys. */
  public long trackingBytes() {
    return spareBytes() / 20;
  }

  /** The changes to moving slots that are not yet copied. */
  public long moveBacklogBytes() {
    return spareBytes() / 20;
  }

  /** All that the running step takes: its working memory, its record, and what it adds. */
  public long stepBytes() {
    return spareBytes() - peakOf(clientsShareBytes()) - trackingBytes() - moveBacklogBytes();
  }

  /** What one run of a script keeps alive in Lua values, and its largest reply. */
  public long scriptBytes() {
    return stepBytes() / 2;
  }

  /** What one script or transaction writes and publishes. */
  public long writtenBytes() {
    return stepBytes() - scriptBytes();
  }

  /** What all function libraries keep in their variables from one call to the next. */
  public long libraryBytes() {
    return heapBytes / 16;
  }

  /** The shares beside no data. Stored code is held to them, so that it always loads again. */
  public HeapShares whenEmpty() {
    return new HeapShares(heapBytes);
  }

  private long spareBytes() {
    return Math.max(heapBytes / 25, usableBytes() - takenBytes);
  }
}
