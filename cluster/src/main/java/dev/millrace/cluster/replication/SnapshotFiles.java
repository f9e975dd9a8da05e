package dev.millrace.cluster.replication;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.ratis.SnapshotStorage;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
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
 * A shard's snapshots, where Ratis looks for them. One holds {@code Millrace}, the format version,
 * a stamp, and records that each follow their length, up to a length of zero.
 */
final class SnapshotFiles {
  private static final byte[] MAGIC = "Millrace".getBytes(US_ASCII);
  private static final int BUFFER_BYTES = 1 << 16;

  /** Is asked before each write to a draft, and ends the snapshot by throwing. */
  interface Guard {
    void beforeWrite(int bytes) throws IOException;
  }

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

  /** Takes up the snapshot that Ratis has put in place, and clears away broken-off ones. */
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
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES))) {
      if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
        throw new JournalException(file + " is not a snapshot of Millrace");
      }
      StorageFormat.requireReadable(in.readByte(), file);
      Stamp last = Stamp.read(ByteBuffer.wrap(in.readNBytes(Stamp.BYTES)));
      for (int length = in.readInt(); length > 0; length = in.readInt()) {
        byte[] record = new byte[length];
        in.readFully(record);
        out.accept(record, length);
      }
      return new LogCursor.Point(snapshot.getTermIndex(), last);
    }
  }

  /** Writes and forces a snapshot that does not count yet, and returns its checksum. */
  MD5Hash writeDraft(StateImage image, Stamp last, Guard guard) throws IOException {
    MessageDigest digest = MD5FileUtil.newMD5();
    try (DataOutputStream out =
        new DataOutputStream(
            new BufferedOutputStream(
                new DigestOutputStream(Files.newOutputStream(draft), digest), BUFFER_BYTES))) {
      out.write(MAGIC);
      out.writeByte(StorageFormat.CURRENT);
      out.write(last.write(ByteBuffer.allocate(Stamp.BYTES)).array());
      image.writeTo(
          (record, length) -> {
            try {
              out.writeInt(length);
              // In pieces, because the JDK copies each write into direct memory.
              for (int offset = 0; offset < length; offset += BUFFER_BYTES) {
                int bytes = Math.min(BUFFER_BYTES, length - offset);
                guard.beforeWrite(bytes);
                out.write(record, offset, bytes);
              }
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          });
      out.writeInt(0);
    }
    DurableFiles.force(draft);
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

  /** The method of Ratis for this fails past 2 GB. */
  private static MD5Hash checksumOf(Path file) throws IOException {
    MessageDigest digest = MD5FileUtil.newMD5();
    Files.copy(file, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    return MD5Hash.newInstance(digest.digest());
  }
}
