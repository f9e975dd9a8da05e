package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.MINUTES;

import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.FileChunkProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto.SnapshotChunkProto;
import org.apache.ratis.util.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Lets one snapshot at a time come to a member, and deletes what a failed transfer has left. Any
 * thread may call.
 *
 * <p>Ratis keeps the files of every transfer that was cut short, each of which may be as large as
 * the backlog. This class can go when Ratis deletes them, and forces the files that it receives.
 */
final class IncomingSnapshot {
  private static final long MAX_SILENCE_NANOS = MINUTES.toNanos(2);

  private final Supplier<Path> directory;
  private final ReentrantLock lock = new ReentrantLock();

  // Guarded by the lock.
  private @Nullable String transferId;
  private long heardAtNanos;

  /** The directory is the one in which Ratis gives each transfer a subdirectory. */
  IncomingSnapshot(Supplier<Path> directory) {
    this.directory = directory;
  }

  /**
   * Has Ratis store a chunk, unless the earlier ones of its transfer are gone, or the snapshot
   * would fill the disk that the node's other members write to.
   */
  boolean receive(SnapshotChunkProto chunk, DiskReserve space, Runnable store) {
    lock.lock();
    try {
      if (chunk.getRequestIndex() == 0) {
        discard();
        if (chunk.getTotalSize() > space.freeBytes()) {
          LoggerFactory.getLogger(IncomingSnapshot.class)
              .warn(
                  "A leader's snapshot of {} MB does not fit the disk of {}; free or add disk space, or replace this node",
                  chunk.getTotalSize() >> 20,
                  directory.get().getParent());
          return false;
        }
        transferId = chunk.getRequestId();
      }
      if (!chunk.getRequestId().equals(transferId)) {
        return false;
      }
      store.run();
      heardAtNanos = System.nanoTime();
      if (!chunk.getDone()) {
        chunk.getFileChunksList().stream().filter(FileChunkProto::getDone).forEach(this::force);
      }
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** It never waits for a transfer. */
  void discardIfStalled() {
    if (lock.tryLock()) {
      try {
        if (transferId != null && System.nanoTime() - heardAtNanos > MAX_SILENCE_NANOS) {
          discard();
        }
      } finally {
        lock.unlock();
      }
    }
  }

  /** Forcing all the files only at the end would stall the logs on the same disk. */
  private void force(FileChunkProto last) {
    String name = String.valueOf(Path.of(last.getFilename()).getFileName());
    Path file = directory.get().resolve("snapshot-" + transferId).resolve(name);
    try {
      if (Files.exists(file)) {
        DurableFiles.force(file);
      }
    } catch (IOException e) {
      // A second force would succeed without having written anything.
      LoggerFactory.getLogger(IncomingSnapshot.class)
          .warn("Cannot store {}: {}", file, e.toString());
      discard();
    }
  }

  private void discard() {
    transferId = null;
    try {
      FileUtils.deleteFully(directory.get());
    } catch (IOException e) {
      LoggerFactory.getLogger(IncomingSnapshot.class)
          .warn("Cannot delete a snapshot that was received in part: {}", e.toString());
    }
  }
}
