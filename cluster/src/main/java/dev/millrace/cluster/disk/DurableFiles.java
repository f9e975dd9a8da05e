package dev.millrace.cluster.disk;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Writes files and directories so that they survive a power cut. */
public final class DurableFiles {

  private DurableFiles() {}

  /** Makes a private directory if need be, and forces its name and those of its new parents. */
  public static void createDirectory(Path directory) throws IOException {
    if (!Files.isDirectory(directory)) {
      Path parent = requireNonNull(directory.toAbsolutePath().getParent());
      createDirectory(parent);
      LocalDisk.createPrivateDirectory(directory);
      force(parent);
    }
  }

  /** Replaces a file durably, whole or not at all, and makes it private to its owner. */
  public static void replace(Path file, byte[] content) throws IOException {
    Disk disk = new LocalDisk();
    Path draft = file.resolveSibling("draft-" + file.getFileName());
    try {
      try (Disk.OpenFile out = disk.open(draft)) {
        out.resize(0);
        out.write(0, content, content.length);
        out.force();
      }
      disk.rename(draft, file);
    } catch (IOException e) {
      try {
        Files.deleteIfExists(draft);
      } catch (IOException another) {
        e.addSuppressed(another);
      }
      throw e;
    }
    disk.forceDirectory(requireNonNull(file.toAbsolutePath().getParent()));
  }

  public static void forceUnchecked(Path path) {
    try {
      force(path);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Forces a file's content, or a directory's names. */
  public static void force(Path path) throws IOException {
    if (Files.isDirectory(path)) {
      new LocalDisk().forceDirectory(path);
    } else {
      try (FileChannel file = FileChannel.open(path, StandardOpenOption.WRITE)) {
        file.force(true);
      }
    }
  }
}
