package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.cluster.raft.RaftMember;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.ratis.server.raftlog.RaftLog;
import org.slf4j.LoggerFactory;

/**
 * Cuts a replica's log after a snapshot, but keeps the entries that another member lacks while that
 * is cheaper than sending it the snapshot. With a backlog on disk, snapshots come often and take
 * long to send. A follower keeps them too, because it may be the next leader. Any thread may call.
 */
final class LogRetention {
  private static final long REVIEW_GAP_NANOS = SECONDS.toNanos(1);

  /** Ratis indexes the entries in the heap. They get about an eighth of the replica's part. */
  private static final int HEAP_BYTES_PER_ENTRY = 1024;

  private static final Pattern CLOSED_SEGMENT = Pattern.compile("log_\\d+-(\\d+)");

  private final RaftMember member;
  private final SnapshotFiles files;
  private final DiskReserve reserve;
  private final LongSupplier heapBytes;
  private volatile long keptBytes;

  // Guarded by this.
  private long purgedIndex = RaftLog.INVALID_LOG_INDEX;
  private long reviewedAtNanos = System.nanoTime();

  LogRetention(
      RaftMember member, SnapshotFiles files, DiskReserve reserve, LongSupplier heapBytes) {
    this.member = member;
    this.files = files;
    this.reserve = reserve;
    this.heapBytes = heapBytes;
  }

  /** The size of the log files that are kept only for other members. */
  long keptBytes() {
    return keptBytes;
  }

  /** Cuts what is no longer worth keeping. Call it often. */
  synchronized void review() {
    if (System.nanoTime() - reviewedAtNanos > REVIEW_GAP_NANOS && member.isAlive()) {
      reviewedAtNanos = System.nanoTime();
      var unused = purge();
    }
  }

  /** Cuts the log now. The result completes once its files are deleted. */
  synchronized CompletableFuture<?> purge() {
    RaftLog log = member.division().getRaftLog();
    long index = files.durableIndex();
    keptBytes = 0;
    if (index > purgedIndex) {
      index = lastNeedless(log, index);
    }
    if (index <= purgedIndex) {
      return CompletableFuture.completedFuture(true);
    }
    purgedIndex = index;
    return log.purge(index);
  }

  private long lastNeedless(RaftLog log, long snapshotIndex) {
    // A transfer is read first, because at its end the follower's commit index takes over.
    List<Long> reached = new ArrayList<>(files.indexesBeingSent());
    reached.addAll(member.commitIndexes().values());
    reached.sort(null);
    long maxBytes = Math.min(files.transferBytes() / 2, reserve.headroomBytes());
    long maxEntries = heapBytes.getAsLong() / HEAP_BYTES_PER_ENTRY;
    for (long index : reached) {
      if (index < snapshotIndex
          && index + 1 >= log.getStartIndex()
          && snapshotIndex - index <= maxEntries) {
        long bytes = bytesBetween(index, snapshotIndex);
        if (bytes <= maxBytes) {
          keptBytes = bytes;
          // The entry that a member has is kept too, since the next one is sent with its term.
          return index - 1;
        }
      }
    }
    return snapshotIndex;
  }

  /** The size of the segments that end between two entries. */
  private long bytesBetween(long from, long to) {
    Path directory = member.division().getRaftStorage().getStorageDir().getCurrentDir().toPath();
    try (Stream<Path> paths = Files.list(directory)) {
      long bytes = 0;
      for (Path path : paths.toList()) {
        Matcher name = CLOSED_SEGMENT.matcher(String.valueOf(path.getFileName()));
        long end = name.matches() ? Long.parseLong(name.group(1)) : Long.MAX_VALUE;
        bytes += end >= from && end <= to ? path.toFile().length() : 0;
      }
      return bytes;
    } catch (IOException e) {
      LoggerFactory.getLogger(LogRetention.class).warn("Cannot list a log: {}", e.toString());
      return Long.MAX_VALUE;
    }
  }
}
