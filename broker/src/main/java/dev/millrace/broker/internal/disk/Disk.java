package dev.millrace.broker.internal.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The file operations that decide what survives a crash, so that tests can make them fail. An
 * interrupt affects none of them.
 */
public interface Disk {
  /** Opens a file for writing. A missing one is created, private to its owner. */
  OpenFile open(Path file) throws IOException;

  /** Creates a directory, private to its owner. */
  void createDirectory(Path directory) throws IOException;

  /** Renames atomically, replacing the target. */
  void rename(Path source, Path target) throws IOException;

  /** Deletes a file or an empty directory, if it exists. */
  void delete(Path path) throws IOException;

  /** Makes the directory's entries durable. */
  void forceDirectory(Path directory) throws IOException;

  /** The size of a directory's file system, or 0 if that is not known. */
  default long totalBytes(Path directory) {
    return 0;
  }

  /** How much more this process may store in a directory, if {@link #totalBytes} is known. */
  default long usableBytes(Path directory) {
    return 0;
  }

  /** How much a file may take before it needs it, to save time later. */
  default long spareBytes() {
    return Long.MAX_VALUE;
  }

  /** One thread at a time may write or resize, while another forces. */
  interface OpenFile extends Closeable {
    void write(long position, byte[] bytes, int length) throws IOException;

    void resize(long length) throws IOException;

    /** Makes the content durable, including what was written through a mapping. */
    void force() throws IOException;
  }
}
