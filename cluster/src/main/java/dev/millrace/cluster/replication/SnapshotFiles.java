package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.blocks.BlockCensus;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.ratis.OutgoingSnapshot;
import dev.millrace.cluster.ratis.SnapshotStorage;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * A shard's one snapshot, in the directory where Ratis looks for it. Beside it lie its {@link
 * BlockList}, if it names blocks, and the MD5 sum of each. A new snapshot replaces the whole
 * directory, whether it is written here or received. So the block files have a directory of their
 * own.
 *
 * <p>{@link ReplicaState} keeps loading, publishing and adopting apart. Any thread may call the
 * other methods.
 */
final class SnapshotFiles {
  /** The directory of the block files, in the group's own. */
  static final String BLOCKS = "blocks";

  final BlockFiles blocks;

  private final SnapshotStorage storage;
  private final Path root;
  private final Path directory;
  private final Path incoming;
  private final List<Long> indexesBeingSent = new CopyOnWriteArrayList<>();
  private volatile @Nullable SingleFileSnapshotInfo latest;
  private volatile @Nullable Contents contents;
  private volatile long durableIndex = -1;

  /** What is known of the snapshot once it has been written or read. */
  private record Contents(BlockCensus census, long blockBytes, @Nullable FileInfo list) {
    Contents(BlockCensus census, @Nullable FileInfo list) {
      this(census, census.totalBytes(), list);
    }
  }

  SnapshotFiles(SnapshotStorage storage, RaftStorage raft, BlockFiles blocks) throws IOException {
    this.storage = storage;
    this.blocks = blocks;
    root = raft.getStorageDir().getRoot().toPath();
    directory = raft.getStorageDir().getStateMachineDir().toPath();
    incoming = raft.getStorageDir().getTmpDir().toPath();
    DurableFiles.createDirectory(root.resolve(BLOCKS));
    storage.init(raft);
    // A crash may have come before the files of a received snapshot were all moved.
    adoptIncoming();
  }

  /** The error with which a replica stops at a block that it cannot do without. */
  static JournalException damage(DamagedBlockException cause) {
    return new JournalException(
        "Stored data is damaged: " + cause.getMessage() + "; replace this node by a new one",
        cause);
  }

  /** Ratis asks at every append, so it must not list the directory. */
  @Nullable SingleFileSnapshotInfo latest() {
    return latest;
  }

  long latestIndex() {
    SingleFileSnapshotInfo snapshot = latest;
    return snapshot == null ? -1 : snapshot.getIndex();
  }

  /** Up to this entry, the log is needless even after a power cut. */
  long durableIndex() {
    return durableIndex;
  }

  long latestBytes() {
    SingleFileSnapshotInfo snapshot = latest;
    return snapshot == null ? 0 : snapshot.getFile().getFileSize();
  }

  long listBytes() {
    Contents known = contents;
    return known == null || known.list == null ? 0 : known.list.getFileSize();
  }

  /** About what a follower that needs the snapshot is sent. */
  long transferBytes() {
    Contents known = contents;
    return latestBytes() + (known == null ? 0 : known.blockBytes);
  }

  /** The entries at which the snapshots stand that are on their way to followers. */
  List<Long> indexesBeingSent() {
    return indexesBeingSent;
  }

  /** Whether a snapshot at this place is of use. One at the old place can still free blocks. */
  boolean gainsBy(TermIndex place) {
    return place.getIndex() > latestIndex() || (latest != null && blocks.fileBytes() > 0);
  }

  /**
   * Comes before Ratis puts a received snapshot in place. A leader leaves out the block files that
   * it has sent before, so they are taken from this replica's own.
   *
   * @throws UncheckedIOException if one is missing, which makes the leader send them all
   */
  void completeIncoming() {
    try (Stream<Path> paths = Files.walk(incoming)) {
      for (Path list : paths.filter(path -> path.endsWith(BlockList.NAME)).toList()) {
        for (int file : BlockList.filesIn(list)) {
          Path own = blocks.pathOf(file);
          Path received = list.resolveSibling(own.getFileName());
          if (Files.notExists(received)) {
            Files.createLink(received, own);
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Switches to the snapshot that Ratis has received, and deletes any that were received only in
   * part. It must be {@linkplain #read read} next.
   */
  synchronized void adoptIncoming() throws IOException {
    contents = null;
    blocks.takeFrom(directory);
    latest = storage.loadLatestSnapshot();
    FileUtils.deleteFully(incoming);
  }

  /**
   * Gives the snapshot's records, if there is one, and returns where the log goes on. It frees the
   * blocks that the snapshot does not name, so the state must have been emptied.
   */
  LogCursor.Point read(RecordConsumer out) throws IOException {
    SingleFileSnapshotInfo snapshot = latest;
    try (BlockCensus census = blocks.beginLoad()) {
      LogCursor.Point point = LogCursor.Point.START;
      if (snapshot != null) {
        Path file = verified(snapshot.getFile());
        point = new LogCursor.Point(snapshot.getTermIndex(), SnapshotFormats.read(file, out));
      }
      FileInfo list = null;
      if (!census.files().isEmpty()) {
        Path file = directory.resolve(BlockList.NAME);
        list = new FileInfo(file, MD5FileUtil.readStoredMd5ForFile(file.toFile()));
        verified(list);
      }
      contents = new Contents(census, list);
      commit(census);
      return point;
    }
  }

  /** Comes as the state is frozen, while the engine is held. */
  SnapshotDraft beginDraft(long blockBytes) {
    return new SnapshotDraft(root.resolve(SnapshotStorage.DRAFT), blocks, blockBytes);
  }

  /** Exchanges the draft and the snapshot. A start undoes or finishes that after a crash. */
  synchronized void publish(SnapshotDraft draft) throws IOException {
    Path aside = root.resolve(SnapshotStorage.ASIDE);
    FileUtils.deleteFully(aside);
    Files.move(directory, aside, StandardCopyOption.ATOMIC_MOVE);
    try {
      Files.move(draft.directory, directory, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      Files.move(aside, directory, StandardCopyOption.ATOMIC_MOVE);
      throw e;
    }
    latest = new SingleFileSnapshotInfo(draft.snapshotIn(directory), draft.place());
    contents = new Contents(draft.census, draft.listIn(directory));
    try {
      commit(draft.census);
    } finally {
      Files.move(aside, draft.directory, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** Opens the snapshot for a follower. Its files stay, whatever snapshots follow. */
  synchronized OutgoingSnapshot open() throws IOException {
    SingleFileSnapshotInfo snapshot = latest;
    Contents known = contents;
    if (snapshot == null || known == null) {
      throw new IOException("the snapshot is being loaded");
    }
    Long index = snapshot.getIndex();
    OutgoingSnapshot outgoing = new OutgoingSnapshot(snapshot.getTermIndex());
    indexesBeingSent.add(index);
    outgoing.onClose(() -> indexesBeingSent.remove(index));
    try {
      outgoing.add(snapshot.getFile());
      if (known.list != null) {
        outgoing.onClose(known.census.retain()::run);
        outgoing.add(known.list);
        BlockList.Reader list = new BlockList.Reader(known.list.getPath());
        outgoing.onClose(list);
        outgoing.addBlockFiles(known.census.files(), share -> list.readUpTo(share, blocks::verify));
      }
      return outgoing;
    } catch (IOException | RuntimeException e) {
      outgoing.close();
      throw e;
    }
  }

  /** Lets go of what only older snapshots need, once a power cut cannot bring them back. */
  private void commit(BlockCensus census) throws IOException {
    DurableFiles.force(root);
    census.commit();
    durableIndex = latestIndex();
  }

  private static Path verified(FileInfo file) throws IOException {
    if (!checksumOf(file.getPath()).equals(file.getFileDigest())) {
      throw new JournalException(
          file.getPath()
              + " is damaged: it does not match its checksum; replace this node by a new one");
    }
    return file.getPath();
  }

  /** Ratis's own method for this fails on a file of more than 2 GB. */
  private static MD5Hash checksumOf(Path file) throws IOException {
    MessageDigest digest = MD5FileUtil.newMD5();
    Files.copy(file, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return MD5Hash.newInstance(digest.digest());
  }
}
