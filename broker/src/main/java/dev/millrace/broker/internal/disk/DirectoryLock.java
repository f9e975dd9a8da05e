package dev.millrace.broker.internal.disk;

import dev.millrace.broker.journal.JournalException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Keeps a second broker out of a directory.
 *
 * <p>POSIX drops a process's lock when any of its descriptors for that file is closed, so a refused
 * attempt from the same JVM must never open the real lock file. It is stopped at a guard file, by
 * the JVM's own table of locks, which spans class loaders.
 */
public final class DirectoryLock implements Closeable {
  private static final String GUARD = "lock.jvm";
  private static final String LOCK = "lock";

  private final FileLock guard;
  private final FileLock lock;

  public DirectoryLock(Path directory) throws IOException {
    guard = acquire(directory, GUARD, true);
    try {
      lock = acquire(directory, LOCK, false);
    } catch (IOException | RuntimeException e) {
      guard.acquiredBy().close();
      throw e;
    }
  }

  /** False for a backup or a read-only copy, where locking would create files or fail. */
  public static boolean isLockable(Path directory) {
    return Files.isWritable(directory.resolve(GUARD)) && Files.isWritable(directory.resolve(LOCK));
  }

  private static FileLock acquire(Path directory, String name, boolean shared) throws IOException {
    AsynchronousFileChannel channel = LocalDisk.openChannel(directory.resolve(name));
    FileLock acquired = null;
    try {
      acquired = channel.tryLock(0, Long.MAX_VALUE, shared);
      if (acquired == null) {
        throw new JournalException(directory + " is in use by a broker in another process");
      }
      return acquired;
    } catch (OverlappingFileLockException e) {
      throw new JournalException(directory + " is in use by another broker in this JVM", e);
    } finally {
      if (acquired == null) {
        channel.close();
      }
    }
  }

  @Override
  public void close() throws IOException {
    try {
      lock.acquiredBy().close();
    } finally {
      guard.acquiredBy().close();
    }
  }
}
