package dev.millrace.cluster.replication;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.SnapshotWriter;
import dev.millrace.broker.internal.disk.blocks.BlockCensus;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.security.MessageDigest;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.statemachine.impl.SimpleStateMachineStorage;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/** A replica's next snapshot, in a directory of its own until it counts. For one thread. */
final class SnapshotDraft implements Closeable {
  final Path directory;
  final BlockCensus census;

  /** Puts off deleting the freed block files until the replica's locks are let go. */
  private final Runnable unpin;

  private @Nullable TermIndex place;
  private @Nullable MD5Hash checksum;
  private @Nullable MD5Hash listChecksum;

  /** Touches no file yet. The engine is held. */
  SnapshotDraft(Path directory, BlockFiles blocks, long blockBytes) {
    this.directory = directory;
    census = blocks.beginSnapshot(blockBytes);
    unpin = blocks.pin();
  }

  /** Writes the files, and forces them and the blocks that they name. */
  void write(StateImage image, LogCursor.Point point, SnapshotWriter.Guard guard)
      throws IOException {
    place = point.entry();
    FileUtils.deleteFully(directory);
    LocalDisk.createPrivateDirectory(directory);
    MessageDigest digest = MD5FileUtil.newMD5();
    byte[] stamp = point.last().write(ByteBuffer.allocate(Stamp.BYTES)).array();
    Path snapshotPath = directory.resolve(snapshotName());
    Path listPath = directory.resolve(BlockList.NAME);
    try (Disk.OpenFile file = new LocalDisk().open(snapshotPath);
        BlockList.Writer list = new BlockList.Writer(listPath, guard)) {
      new SnapshotWriter(file, guard)
          .digestedBy(digest)
          .write(image.namingBlocks(block -> list.add(census.name(block))), 0, stamp);
      file.force();
      listChecksum = list.finish();
    }
    checksum = MD5Hash.newInstance(digest.digest());
    MD5FileUtil.saveMD5File(snapshotPath.toFile(), checksum);
    if (listChecksum != null) {
      MD5FileUtil.saveMD5File(listPath.toFile(), listChecksum);
    }
    DurableFiles.force(directory);
    census.force();
  }

  TermIndex place() {
    return requireNonNull(place);
  }

  /** The snapshot's file, once the directory has become another. */
  FileInfo snapshotIn(Path home) {
    return new FileInfo(home.resolve(snapshotName()), checksum);
  }

  /** As {@link #snapshotIn}, for the list of its blocks. It is null if there are none. */
  @Nullable FileInfo listIn(Path home) {
    return listChecksum == null ? null : new FileInfo(home.resolve(BlockList.NAME), listChecksum);
  }

  /** Deletes the draft, or else the snapshot that it has replaced, with the freed block files. */
  @Override
  public void close() throws IOException {
    try (census) {
      FileUtils.deleteFully(directory);
    } finally {
      unpin.run();
    }
  }

  private String snapshotName() {
    return SimpleStateMachineStorage.getSnapshotFileName(place().getTerm(), place().getIndex());
  }
}
