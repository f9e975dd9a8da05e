package dev.millrace.broker.internal.journal.chronicle;

import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * A file of zeros that holds disk space, so that no other program can take it. It stays across
 * restarts, and may be deleted while the broker is stopped. Any thread may call.
 */
final class Ballast {
  static final String NAME = "reserve";
  static final int STEP_BYTES = 256 << 10;

  /** Forcing in steps keeps one great flush from stalling the log's commits. */
  private static final long FORCE_STEP_BYTES = 16 << 20;

  private final Disk disk;
  private final Path path;
  private volatile long bytes;

  Ballast(Disk disk, Path directory) {
    this.disk = disk;
    path = directory.resolve(NAME);
    bytes = path.toFile().length();
  }

  long bytes() {
    return bytes;
  }

  /** Takes one more step of space. */
  void grow() throws IOException {
    try (Disk.OpenFile file = disk.open(path)) {
      synchronized (this) {
        // Somebody may have deleted the file, and a hole would hold nothing.
        bytes = path.toFile().length();
        file.write(bytes, Segment.ZEROS, STEP_BYTES);
        bytes += STEP_BYTES;
      }
      if (bytes % FORCE_STEP_BYTES < STEP_BYTES) {
        file.force();
      }
    }
  }

  /** Gives back up to this much, and says whether it had any to give. */
  synchronized boolean shrink(long byBytes) {
    if (bytes == 0) {
      return false;
    }
    long left = Math.max(0, Math.min(bytes, path.toFile().length()) - byBytes);
    try (Disk.OpenFile file = disk.open(path)) {
      file.resize(left);
      bytes = left;
      return true;
    } catch (IOException e) {
      LoggerFactory.getLogger(Ballast.class).warn("Cannot shorten {}: {}", path, e.toString());
      return false;
    }
  }
}
