package dev.millrace.cluster.replication;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameReader;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.SnapshotReader;
import dev.millrace.broker.internal.disk.SnapshotWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.ratis.SnapshotStorage;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Arrays;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.impl.SingleFileSnapshotInfo;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * A shard's snapshots, in the directory where Ratis looks for them. Each is written by {@link
 * SnapshotWriter}, with the {@link Stamp} of its last entry. Ratis also needs its MD5 sum, in a
 * file beside it.
 */
final class SnapshotFiles {

  /** A snapshot of format 1 starts with these bytes. A newer one starts with a frame's length. */
  private static final byte[] FORMAT_1_MAGIC = "Millrace".getBytes(US_ASCII);

  private static final int BUFFER_BYTES = 1 << 16;

  private final SnapshotStorage storage;
  private final Path incoming;
  private final Path draft;
  private volatile @Nullable SingleFileSnapshotInfo latest;

  SnapshotFiles(SnapshotStorage storage, RaftStorage raft) throws IOException {
    this.storage = storage;
    incoming = raft.getStorageDir().getTmpDir().toPath();
    draft = raft.getStorageDir().getRoot().toPath().resolve(SnapshotStorage.DRAFT);
    storage.init(raft);
    latest = storage.getLatestSnapshot();
  }

  /** Ratis asks at every append, so it must not list the directory. */
  @Nullable SingleFileSnapshotInfo latest() {
    return latest;
  }

  long latestIndex() {
    SingleFileSnapshotInfo snapshot = latest;
    return snapshot == null ? -1 : snapshot.getIndex();
  }

  long latestBytes() {
    SingleFileSnapshotInfo snapshot = latest;
    return snapshot == null ? 0 : snapshot.getFile().getFileSize();
  }

  /**
   * Switches to the snapshot that Ratis has received, and deletes any that were received only in
   * part.
   */
  void adoptIncoming() throws IOException {
    latest = storage.loadLatestSnapshot();
    FileUtils.deleteFully(incoming);
  }

  /** Gives the newest snapshot's records, if there is one, and returns where the log goes on. */
  LogCursor.Point read(RecordConsumer out) throws IOException {
    SingleFileSnapshotInfo snapshot = latest;
    if (snapshot == null) {
      return LogCursor.Point.START;
    }
    Path file = snapshot.getFile().getPath();
    if (!checksumOf(file).equals(snapshot.getFile().getFileDigest())) {
      throw new JournalException(
          file + " is damaged: it does not match its checksum; replace this node by a new one");
    }
    Stamp last = isFormat1(file) ? readFormat1(file, out) : readFrames(file, out);
    return new LogCursor.Point(snapshot.getTermIndex(), last);
  }

  private static Stamp readFrames(Path file, RecordConsumer out) throws IOException {
    try (FrameReader frames = new FrameReader(file)) {
      SnapshotReader snapshot = new SnapshotReader(frames);
      if (snapshot.stamp().length != Stamp.BYTES) {
        throw new JournalException(file + " is not a snapshot of a Millrace shard");
      }
      if (!snapshot.readRecords(out)) {
        throw new JournalException(
            "%s is damaged: it has no valid record at byte %d; replace this node by a new one"
                .formatted(file, frames.validBytes()));
      }
      return Stamp.read(ByteBuffer.wrap(snapshot.stamp()));
    }
  }

  private static boolean isFormat1(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(FORMAT_1_MAGIC.length), FORMAT_1_MAGIC);
    }
  }

  /** Such a file is on disk after an upgrade, and a leader that is not yet upgraded sends one. */
  private static Stamp readFormat1(Path file, RecordConsumer out) throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES))) {
      in.skipNBytes(FORMAT_1_MAGIC.length);
      StorageFormat.requireReadable(in.readByte(), file);
      Stamp last = Stamp.read(ByteBuffer.wrap(in.readNBytes(Stamp.BYTES)));
      for (int length = in.readInt(); length > 0; length = in.readInt()) {
        byte[] record = new byte[length];
        in.readFully(record);
        out.accept(record, length);
      }
      return last;
    }
  }

  /** Writes and forces a snapshot that does not count yet, and returns its checksum. */
  MD5Hash writeDraft(StateImage image, Stamp last, SnapshotWriter.Guard guard) throws IOException {
    MessageDigest digest = MD5FileUtil.newMD5();
    byte[] stamp = last.write(ByteBuffer.allocate(Stamp.BYTES)).array();
    try (Disk.OpenFile file = new LocalDisk().open(draft)) {
      file.resize(0);
      new SnapshotWriter(file, guard).digestedBy(digest).write(image, 0, stamp);
      file.force();
    }
    return MD5Hash.newInstance(digest.digest());
  }

  /** Makes the draft the one snapshot. */
  void publishDraft(TermIndex place, MD5Hash checksum) throws IOException {
    Path file = storage.getSnapshotFile(place.getTerm(), place.getIndex()).toPath();
    MD5FileUtil.saveMD5File(file.toFile(), checksum);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    DurableFiles.force(file.resolveSibling(""));
    latest =
        storage.updateLatestSnapshot(
            new SingleFileSnapshotInfo(new FileInfo(file, checksum), place));
    storage.keepOnlyTheNewest();
  }

  void deleteDraft() {
    FileUtils.deletePathQuietly(draft);
  }

  /** Ratis's own method for this fails on a file of more than 2 GB. */
  private static MD5Hash checksumOf(Path file) throws IOException {
    MessageDigest digest = MD5FileUtil.newMD5();
    Files.copy(file, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return MD5Hash.newInstance(digest.digest());
  }
}
