package dev.millrace.cluster.ratis;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.FileInfo;
import org.apache.ratis.thirdparty.com.google.common.io.Closer;
import org.apache.ratis.util.function.CheckedConsumer;
import org.apache.ratis.util.function.CheckedSupplier;
import org.jspecify.annotations.Nullable;

/** The files of a snapshot on its way to a follower. For one thread. */
public final class OutgoingSnapshot implements Closeable {
  /** A state machine whose snapshots {@link SnapshotSender} sends. */
  public interface Source {
    OutgoingSnapshot openSnapshot() throws IOException;

    /** Hears that a transfer was given up, because this member's own copy is damaged. */
    void foundDamage(String finding);
  }

  /**
   * One file.
   *
   * @param checksum null for a block file, whose name always stands for the same content
   */
  record Part(
      Path path,
      long size,
      @Nullable MD5Hash checksum,
      CheckedSupplier<InputStream, IOException> content) {
    String name() {
      return String.valueOf(path.getFileName());
    }
  }

  final TermIndex place;
  final List<Part> parts = new ArrayList<>();

  private final Closer closer = Closer.create();
  private CheckedConsumer<Double, IOException> verifier = share -> {};

  public OutgoingSnapshot(TermIndex place) {
    this.place = place;
  }

  /** Adds a file and opens it, so that it may be deleted meanwhile. */
  public void add(FileInfo file) throws IOException {
    InputStream content = closer.register(Files.newInputStream(file.getPath()));
    parts.add(new Part(file.getPath(), file.getFileSize(), file.getFileDigest(), () -> content));
  }

  /**
   * Adds the block files, which the caller keeps from being deleted.
   *
   * @param verifier checks further blocks, up to a share of them from 0 to 1
   */
  public void addBlockFiles(List<Path> files, CheckedConsumer<Double, IOException> verifier) {
    this.verifier = verifier;
    for (Path file : files) {
      parts.add(new Part(file, file.toFile().length(), null, () -> Files.newInputStream(file)));
    }
  }

  public void onClose(Closeable action) {
    closer.register(action);
  }

  @Override
  public void close() throws IOException {
    closer.close();
  }

  void verifyUpTo(double share) throws IOException {
    verifier.accept(share);
  }
}
