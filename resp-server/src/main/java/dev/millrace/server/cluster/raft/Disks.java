package dev.millrace.server.cluster.raft;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.journal.chronicle.LocalDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Makes what was written by other means last. */
public final class Disks {

  private Disks() {}

  /** Makes a private directory if need be, and forces its name and those of its new parents. */
  public static void createDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Path parent = requireNonNull(directory.toAbsolutePath().getParent());
      createDirectory(parent);
      LocalDisk.createPrivateDirectory(directory);
      force(parent);
    }
  }

  static void forceUnchecked(Path path) {
    try {
      force(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Forces a file's content, or a directory's names. */
  static void force(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      new LocalDisk().forceDirectory(path);
    } else {
      try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
        file.force(true);
      }
    }
  }
}
