package dev.millrace.cluster.ratis;

import dev.millrace.cluster.disk.DurableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.server.RaftServerConfigKeys.Log.CorruptionPolicy;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.raftlog.segmented.LogSegment;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedOutputStream;
import org.apache.ratis.util.SizeInBytes;
import org.slf4j.LoggerFactory;

/**
 * One segment file of a Ratis log, as far as its entries can be read. It serves only {@link
 * RaftLogRecovery}, and can go with that.
 */
final class RaftLogFile {
  private static final int CHECKSUM_BYTES = 4;

  final Path path;
  long firstIndex = RaftLog.INVALID_LOG_INDEX;
  long lastIndex = RaftLog.INVALID_LOG_INDEX;
  boolean hasMembers;
  int soundBytes = SegmentedRaftLogFormat.getHeaderLength();

  RaftLogFile(LogSegmentPath file, SizeInBytes maxEntrySize) {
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
      LoggerFactory.getLogger(RaftLogFile.class).debug("{} ends at byte {}", path, soundBytes, e);
    }
  }

  /** Whether it is closed, and has the entries that its name promises. */
  boolean isWhole() {
    return path.endsWith("log_" + firstIndex + "-" + lastIndex);
  }

  /**
   * Leaves only the sound entries, in a new file. Forcing this one would not do: once a force has
   * failed, Linux keeps the pages readable, but never writes them.
   */
  void cut() throws IOException {
    byte[] bytes = Files.readAllBytes(path);
    if (IntStream.range(soundBytes, bytes.length).anyMatch(at -> bytes[at] != 0)) {
      LoggerFactory.getLogger(RaftLogFile.class)
          .warn("Cutting the torn tail of {} at byte {}", path, soundBytes);
    }
    if (lastIndex == RaftLog.INVALID_LOG_INDEX) {
      Files.delete(path);
      return;
    }
    DurableFiles.replace(path, Arrays.copyOf(bytes, soundBytes));
    if (!isWhole()) {
      // Ratis shortens a closed segment before it renames it.
      Path open = path.resolveSibling("log_inprogress_" + firstIndex);
      Files.move(path, open, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** Renames a segment that is still open, so that another can follow it. */
  void close() throws IOException {
    if (!isWhole()) {
      Path closed = path.resolveSibling("log_" + firstIndex + "-" + lastIndex);
      Files.move(path, closed, StandardCopyOption.ATOMIC_MOVE);
      DurableFiles.force(path.resolveSibling(""));
    }
  }

  /** Makes an open segment with one small entry, whole or not at all. */
  static void begin(Path log, LogEntryProto entry) throws IOException {
    Path draft = log.resolve("draft");
    Files.deleteIfExists(draft);
    int bytes = 2 * entry.getSerializedSize() + 64;
    try (SegmentedRaftLogOutputStream out =
        new SegmentedRaftLogOutputStream(
            draft.toFile(), false, bytes, bytes, ByteBuffer.allocateDirect(bytes))) {
      out.write(entry);
    }
    DurableFiles.replace(
        log.resolve("log_inprogress_" + entry.getIndex()), Files.readAllBytes(draft));
    Files.delete(draft);
  }

  private void count(LogEntryProto entry) {
    lastIndex = entry.getIndex();
    if (firstIndex == RaftLog.INVALID_LOG_INDEX) {
      firstIndex = lastIndex;
    }
    hasMembers |= entry.hasConfigurationEntry();
    soundBytes += CodedOutputStream.computeMessageSizeNoTag(entry) + CHECKSUM_BYTES;
  }
}
