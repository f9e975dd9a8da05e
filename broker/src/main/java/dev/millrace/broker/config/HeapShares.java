package dev.millrace.broker.config;

/**
 * How the JVM's maximum heap is divided. What is not named here is for a script, the journal's
 * buffers and the collector.
 */
public final class HeapShares {
  public static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  /** The data, unless {@code maxmemory} is set. */
  public static final long DATA_BYTES = HEAP_BYTES / 5 * 2;

  /** The data together with the old versions that a snapshot keeps alive. */
  public static final long DATA_AND_SNAPSHOT_BYTES = HEAP_BYTES / 20 * 13;

  /** What a snapshot may keep alive even so, when {@code maxmemory} is high. */
  public static final long MIN_SNAPSHOT_BYTES = HEAP_BYTES / 20;

  /** The most that {@code maxmemory} can give the data. */
  public static final long MAX_DATA_BYTES = HEAP_BYTES / 3 * 2;

  /** How far consumers, and a step that has begun, may take the data past its limit. */
  public static final long RESERVE_BYTES = HEAP_BYTES / 8;

  /** Above all that a running broker can reach, so that the same heap always loads it again. */
  public static final long LOADABLE_BYTES = HEAP_BYTES / 20 * 17;

  /** All clients together, unless {@code maxmemory-clients} is set, and one client's output. */
  public static final long CLIENTS_BYTES = HEAP_BYTES / 5;

  /** One client's input. Parsing and journalling a command each copy it. */
  public static final long INPUT_BYTES = HEAP_BYTES / 8;

  /** The record of which clients have cached which keys. */
  public static final long TRACKING_BYTES = HEAP_BYTES / 16;

  /** What all function libraries keep in their variables from one call to the next. */
  public static final long LIBRARY_BYTES = HEAP_BYTES / 16;

  private HeapShares() {}
}
