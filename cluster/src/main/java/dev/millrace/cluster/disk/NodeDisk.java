package dev.millrace.cluster.disk;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.DiskReserve;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The room on a node's disk, which all its groups share, and what it has heard of the room on other
 * nodes' disks. Any thread may call.
 */
public final class NodeDisk implements AutoCloseable {
  private static final long MIN_SEGMENT_BYTES = 1 << 20;
  private static final long MAX_SEGMENT_BYTES = 8 << 20;
  private static final long WRITE_AHEAD_BYTES = 4 << 20;
  private static final long SHORT = -1;

  public final DiskReserve reserve;

  /** By the id of a node that answers, the bytes logged here at which its disk will be short. */
  private final Map<String, Long> peerLimits = new ConcurrentHashMap<>();

  /** The {@code maxdisk} of each replica that has one. Guarded by the monitor. */
  private final Map<Object, Long> limits = new HashMap<>();

  public NodeDisk(Disk disk, Path directory) {
    reserve = new DiskReserve(disk, directory, WRITE_AHEAD_BYTES * 5 / 4);
  }

  /** A snapshot frees only whole segments, so a small disk needs small ones. */
  public long segmentBytes() {
    long totalBytes = reserve.totalBytes();
    return totalBytes == 0
        ? MAX_SEGMENT_BYTES
        : Math.max(MIN_SEGMENT_BYTES, Math.min(MAX_SEGMENT_BYTES, totalBytes / 256));
  }

  /**
   * Frees space from the reserve, if need be, before this many bytes are written. It frees some
   * more, because Ratis allocates ahead of its entries and cannot try a write again.
   */
  public void beforeWrite(long bytes) {
    reserve.makeRoom(bytes + WRITE_AHEAD_BYTES);
  }

  /** Takes one replica's {@code maxdisk}, or 0 for none. The lowest bounds the whole directory. */
  public synchronized void limit(Object replica, long bytes) {
    limits.put(replica, bytes);
    limits.values().removeIf(each -> each == 0);
    reserve.limit(limits.values().stream().min(Long::compare).orElse(0L));
  }

  /** What this node answers to a ping. */
  public byte[] report() {
    long headroomBytes = reserve.shortage() == null ? reserve.headroomBytes() : SHORT;
    return ByteBuffer.allocate(Long.BYTES).putLong(headroomBytes).array();
  }

  /**
   * Takes a node's answer to a ping, which is empty if the node is of the first release. Until its
   * next answer, each byte logged here is assumed to take two on that node: one in its log, and one
   * in its reserve.
   */
  public void heard(String nodeId, byte[] report) {
    long headroomBytes =
        report.length < Long.BYTES ? Long.MAX_VALUE : ByteBuffer.wrap(report).getLong();
    peerLimits.put(nodeId, headroomBytes < 0 ? SHORT : reserve.loggedBytes() + headroomBytes / 2);
  }

  public void lost(String nodeId) {
    peerLimits.remove(nodeId);
  }

  public boolean isAnyShort(List<String> nodeIds) {
    return nodeIds.stream().anyMatch(id -> peerLimits.getOrDefault(id, 0L) == SHORT);
  }

  /**
   * How many bytes may have been logged here in all before too few of a group's other nodes have
   * room to make a majority with this one. Nodes that do not answer do not count.
   */
  public long limitAmong(List<String> nodeIds) {
    long[] limits =
        nodeIds.stream()
            .map(peerLimits::get)
            .filter(Objects::nonNull)
            .mapToLong(Long::longValue)
            .sorted()
            .toArray();
    int needed = Math.min(nodeIds.size() / 2, limits.length);
    return needed == 0 ? Long.MAX_VALUE : limits[limits.length - needed];
  }

  @Override
  public void close() {
    reserve.close();
  }
}
