package dev.millrace.cluster.rdb;

import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * A file that is written under a temporary name, which only its owner may read. Each method throws
 * a {@link JournalException} if the disk fails it.
 */
final class DraftFile implements AutoCloseable {
  private final Path target;
  private final Path draft;
  private final FileOutputStream out;
  private long bytes;

  DraftFile(Path file) {
    target = file.toAbsolutePath();
    try {
      // Renaming would put a file in the place of a device or a pipe.
      if (Files.exists(target) && !Files.isRegularFile(target)) {
        throw new IOException("it is no regular file");
      }
      draft =
          Files.createTempFile(target.resolveSibling(""), target.getFileName() + ".", ".partial");
      draft.toFile().deleteOnExit();
      out = new FileOutputStream(draft.toFile());
    } catch (IOException e) {
      throw failure(e);
    }
  }

  void write(byte[] piece, int length) {
    try {
      out.write(piece, 0, length);
      bytes += length;
    } catch (IOException e) {
      throw failure(e);
    }
  }

  long bytes() {
    return bytes;
  }

  /** Forces the file to disk, and gives it its name. */
  void publish() {
    try {
      out.getFD().sync();
      out.close();
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      DurableFiles.force(target.resolveSibling(""));
    } catch (IOException e) {
      throw failure(e);
    }
  }

  @Override
  public void close() {
    try {
      out.close();
      Files.deleteIfExists(draft);
    } catch (IOException e) {
      throw failure(e);
    }
  }

  private JournalException failure(IOException cause) {
    return new JournalException("cannot write " + target + ": " + cause, cause);
  }
}
