package dev.millrace.broker.internal.disk;

/**
 * What one journal's block files mean for the disk's space.
 *
 * @param fileBytes their size, with the unwritten bytes
 * @param unwrittenBytes what still waits in memory
 * @param largestFileBytes the room that it takes to compact any one of them
 * @param reclaimableBytes about what a snapshot would free of them now
 */
public record BlockUsage(
    long fileBytes, long unwrittenBytes, long largestFileBytes, long reclaimableBytes) {
  static final BlockUsage NONE = new BlockUsage(0, 0, 0, 0);
}
