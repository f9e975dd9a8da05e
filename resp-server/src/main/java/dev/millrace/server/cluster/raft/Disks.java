package dev.millrace.server.cluster.raft;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/** What differs between file systems. */
final class Disks {
  private Disks() {}

  static void createPrivateDirectories(Path directory) throws IOException {
    if (isPosix(directory)) {
      Files.createDirectories(
          directory,
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    } else {
      Files.createDirectories(directory);
    }
  }

  /** Forces a file's content, or a directory's names where that is possible. */
  static void force(Path path) throws IOException {
    boolean isDirectory = Files.isDirectory(path);
    if (!isDirectory || isPosix(path)) {
      try (FileChannel channel =
          FileChannel.open(
              path, isDirectory ? StandardOpenOption.READ : StandardOpenOption.WRITE)) {
        channel.force(true);
      }
    }
  }

  private static boolean isPosix(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }
}
