package dev.millrace.broker.internal.journal;

/**
 * The room in a data directory at one moment. On a cluster's node, it is that of all replicas.
 *
 * @param usedBytes what the snapshots, logs and block files take
 * @param limitBytes what they may take in all, by {@code maxdisk} or by the file system
 * @param reserveBytes the part of that limit which is kept for consumers and snapshots
 */
public record DiskStatus(long usedBytes, long limitBytes, long reserveBytes) {
  /** What may still be stored before producers are refused. */
  public long headroomBytes() {
    return limitBytes - reserveBytes - usedBytes;
  }
}
