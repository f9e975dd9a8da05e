package dev.millrace.server.cluster.raft;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.SizeInBytes;
import org.slf4j.LoggerFactory;

/** One file of a Ratis log, as far as its entries can be read. */
final class Segment {
  private static final int CHECKSUM_BYTES = 4;

  final Path path;
  long firstIndex = RaftLog.INVALID_LOG_INDEX;
  long lastIndex = RaftLog.INVALID_LOG_INDEX;
  int soundBytes = SegmentedRaftLogFormat.getHeaderLength();

  Segment(LogSegmentPath file, SizeInBytes maxEntrySize) {
    path = file.getPath();
    try {
      LogSegment.readSegmentFile(
          path.toFile(),
          file.getStartEnd(),
          maxEntrySize,
          CorruptionPolicy.EXCEPTION,
          null,
          this::count);
    } catch (IOException e) {
      LoggerFactory.getLogger(Segment.class).debug("{} ends at byte {}", path, soundBytes, e);
    }
  }

  /** Whether it is closed, and has the entries that its name promises. */
  boolean isWhole() {
    return path.endsWith("log_" + firstIndex + "-" + lastIndex);
  }

  /** Leaves only the sound entries, and forces them, which a killed process may not have done. */
  void cut() throws IOException {
    if (lastIndex == RaftLog.INVALID_LOG_INDEX) {
      Files.delete(path);
      return;
    }
    FileUtils.truncateFile(path.toFile(), soundBytes);
    Disks.force(path);
    if (!isWhole()) {
      // Ratis shortens a closed segment before it renames it.
      Path open = path.resolveSibling("log_inprogress_" + firstIndex);
      Files.move(path, open, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  private void count(LogEntryProto entry) {
    lastIndex = entry.getIndex();
    if (firstIndex == RaftLog.INVALID_LOG_INDEX) {
      firstIndex = lastIndex;
    }
    soundBytes += CodedOutputStream.computeMessageSizeNoTag(entry) + CHECKSUM_BYTES;
  }
}
