package dev.millrace.broker.internal.disk;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;

/**
 * The real file system. A {@code FileChannel} closes when its thread is interrupted, so this writes
 * through {@link RandomAccessFile} and forces through {@link AsynchronousFileChannel}, whose {@code
 * force} is synchronous and starts no thread.
 */
public final class LocalDisk implements Disk {
  @Override
  public OpenFile open(Path file) throws IOException {
    AsynchronousFileChannel channel = openChannel(file);
    try {
      return new LocalFile(new RandomAccessFile(file.toFile(), "rw"), channel);
    } catch (IOException e) {
      channel.close();
      throw e;
    }
  }

  /** Opens for reading and writing. A missing file is created, private to its owner. */
  static AsynchronousFileChannel openChannel(Path file) throws IOException {
    return AsynchronousFileChannel.open(
        file,
        Set.of(StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE),
        null,
        permissions(file, "rw-------"));
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    createPrivateDirectory(directory);
  }

  /** For a data directory that is needed before its journal opens. */
  public static void createPrivateDirectory(Path directory) throws IOException {
    Files.createDirectories(directory, permissions(directory, "rwx------"));
  }

  @Override
  public void rename(Path source, Path target) throws IOException {
    Files.move(source, target, StandardCopyOption.ATOMIC_MOVE);
  }

  @Override
  public void delete(Path path) throws IOException {
    Files.deleteIfExists(path);
  }

  @Override
  public void forceDirectory(Path directory) throws IOException {
    // Windows cannot open a directory.
    if (isPosix(directory)) {
      try (var channel = AsynchronousFileChannel.open(directory, StandardOpenOption.READ)) {
        channel.force(true);
      }
    }
  }

  @Override
  public long totalBytes(Path directory) {
    return directory.toFile().getTotalSpace();
  }

  @Override
  public long usableBytes(Path directory) {
    return directory.toFile().getUsableSpace();
  }

  private static boolean isPosix(Path path) {
    return path.getFileSystem().supportedFileAttributeViews().contains("posix");
  }

  private static FileAttribute<?>[] permissions(Path path, String mode) {
    return isPosix(path)
        ? new FileAttribute<?>[] {
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode))
        }
        : new FileAttribute<?>[0];
  }

  private record LocalFile(RandomAccessFile file, AsynchronousFileChannel channel)
      implements OpenFile {
    @Override
    public void write(long position, byte[] bytes, int length) throws IOException {
      file.seek(position);
      file.write(bytes, 0, length);
    }

    @Override
    public void resize(long length) throws IOException {
      file.setLength(length);
    }

    @Override
    public void force() throws IOException {
      channel.force(false);
    }

    @Override
    public void close() throws IOException {
      try (channel) {
        file.close();
      }
    }
  }
}
