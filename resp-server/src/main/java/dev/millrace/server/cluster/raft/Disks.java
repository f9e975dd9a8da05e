package dev.millrace.server.cluster.raft;

import dev.millrace.broker.journal.chronicle.LocalDisk;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Makes what was written by other means last. */
final class Disks {

  private Disks() {}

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
