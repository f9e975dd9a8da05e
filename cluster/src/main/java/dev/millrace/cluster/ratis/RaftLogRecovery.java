package dev.millrace.cluster.ratis;

import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.raftlog.RaftLog;
import org.apache.ratis.server.raftlog.segmented.LogSegmentPath;
import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.MD5FileUtil;
import org.apache.ratis.util.SizeInBytes;

/**
 * Checks and repairs a group's files before Ratis opens them.
 *
 * <p>Ratis refuses a log whose last write a power cut has torn. Yet it starts on one that is cut
 * short, or has lost its last segment or its snapshot. This class can go when Ratis repairs the
 * first case and refuses the others.
 */
public final class RaftLogRecovery {
  private final Path group;
  private final Path log;
  private final Path snapshots;
  private final SizeInBytes maxEntrySize;

  public RaftLogRecovery(Path group, RaftProperties properties) {
    this.group = group;
    log = group.resolve(RaftStorageDirectory.CURRENT_DIR_NAME);
    snapshots = group.resolve(RaftStorageDirectory.STATE_MACHINE_DIR_NAME);
    maxEntrySize = RaftServerConfigKeys.Log.Appender.bufferByteLimit(properties);
  }

  /**
   * Undoes what a crash has left half done.
   *
   * @throws JournalException if anything up to the watermark is lost; the log is then unchanged
   */
  public void run() throws IOException {
    // These temporary files go first, as they may have filled the disk.
    FileUtils.deleteFully(group.resolve(RaftStorageDirectory.TMP_DIR_NAME));
    FileUtils.deleteFully(group.resolve(SnapshotStorage.DRAFT));
    restoreSnapshots();
    long snapshotIndex = snapshotIndex();
    List<RaftLogFile> segments = readSegments();
    long end = snapshotIndex;
    for (int i = 0; i < segments.size(); i++) {
      RaftLogFile segment = segments.get(i);
      if (segment.firstIndex > end + 1) {
        throw damaged(
            group,
            "entries %d to %d are in no snapshot or log"
                .formatted(end + 1, segment.firstIndex - 1));
      }
      if (i < segments.size() - 1 && !segment.isWhole()) {
        throw damaged(segment.path, "it cannot be read after byte " + segment.soundBytes);
      }
      end = Math.max(end, segment.lastIndex);
    }
    long watermark = AppliedWatermark.read(group);
    RaftLogFile last = segments.isEmpty() ? null : segments.get(segments.size() - 1);
    if (end < watermark) {
      throw damaged(
          last == null ? group : last.path,
          "the log ends at entry %d, but had %d".formatted(end, watermark));
    }
    Path votes = log.resolve(VoteFile.NAME);
    if (watermark != RaftLog.INVALID_LOG_INDEX && Files.notExists(votes)) {
      // Ratis would format the group, and delete its snapshot.
      throw damaged(votes, "it is missing");
    }
    requireMembers(segments, snapshotIndex);
    trim(segments, snapshotIndex);
    if (Files.exists(log)) {
      DurableFiles.force(log);
    }
  }

  /**
   * Appends an entry that makes one node the only member, which Ratis would do only with the
   * consent of a majority. All entries before it are then committed. The group must not be hosted.
   */
  public void appendSoleMember(Peer member) throws IOException {
    run();
    long end = snapshotIndex();
    for (RaftLogFile segment : readSegments()) {
      end = Math.max(end, segment.lastIndex);
      segment.close();
    }
    RaftConfigurationProto.Builder members =
        RaftConfigurationProto.newBuilder()
            .addPeers(Peer.toRatis(List.of(member)).get(0).getRaftPeerProto());
    RaftLogFile.begin(
        log,
        LogEntryProto.newBuilder()
            .setTerm(VoteFile.termIn(log))
            .setIndex(end + 1)
            .setConfigurationEntry(members)
            .build());
  }

  /** On a full disk Ratis empties the file of members, and would then start with any others. */
  private void requireMembers(List<RaftLogFile> segments, long snapshotIndex) throws IOException {
    Path members = log.resolve(VoteFile.NAME + ".conf");
    if (snapshotIndex != RaftLog.INVALID_LOG_INDEX
        && Files.exists(members)
        && Files.size(members) == 0
        && segments.stream()
            .noneMatch(each -> each.hasMembers && each.lastIndex >= snapshotIndex)) {
      throw damaged(members, "it is empty");
    }
  }

  /**
   * Finishes or undoes the installing of a snapshot, for which the old one is first moved aside.
   */
  private void restoreSnapshots() throws IOException {
    for (Path aside : list(group)) {
      if (nameOf(aside).startsWith(SnapshotStorage.ASIDE)) {
        if (Files.exists(snapshots)) {
          FileUtils.deleteFully(aside);
        } else {
          Files.move(aside, snapshots, StandardCopyOption.ATOMIC_MOVE);
        }
      }
    }
  }

  private long snapshotIndex() throws IOException {
    long index = RaftLog.INVALID_LOG_INDEX;
    for (Path file : list(snapshots)) {
      // Reading the checksum throws if it is damaged. Ratis would start without the snapshot
      // instead.
      if (SimpleStateMachineStorage.SNAPSHOT_REGEX.matcher(nameOf(file)).matches()
          && MD5FileUtil.readStoredMd5ForFile(file.toFile()) != null) {
        long own = SimpleStateMachineStorage.getTermIndexFromSnapshotFile(file.toFile()).getIndex();
        index = Math.max(index, own);
      }
    }
    return index;
  }

  private List<RaftLogFile> readSegments() throws IOException {
    List<RaftLogFile> segments = new ArrayList<>();
    list(log).stream()
        .map(LogSegmentPath::matchLogSegment)
        .filter(Objects::nonNull)
        .sorted(Comparator.comparing(LogSegmentPath::getStartEnd))
        .forEach(file -> segments.add(new RaftLogFile(file, maxEntrySize)));
    return segments;
  }

  /**
   * Drops the segments that the snapshot replaces, as Ratis can neither append to them nor bear a
   * gap after them. It forgets a pending purge when it receives a snapshot.
   */
  private void trim(List<RaftLogFile> segments, long snapshotIndex) throws IOException {
    if (snapshotIndex != RaftLog.INVALID_LOG_INDEX) {
      // A killed process may not have forced the snapshot's name.
      DurableFiles.force(snapshots);
      DurableFiles.force(group);
    }
    for (int i = 0; i < segments.size(); i++) {
      RaftLogFile segment = segments.get(i);
      if (segment.lastIndex != RaftLog.INVALID_LOG_INDEX && segment.lastIndex < snapshotIndex) {
        Files.delete(segment.path);
      } else if (i == segments.size() - 1) {
        segment.cut();
      }
    }
  }

  private static JournalException damaged(Path path, String how) {
    return new JournalException(path + " is damaged: " + how + "; replace this node by a new one");
  }

  private static List<Path> list(Path directory) throws IOException {
    if (!Files.exists(directory)) {
      return List.of();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files.toList();
    }
  }

  private static String nameOf(Path path) {
    return String.valueOf(path.getFileName());
  }
}
