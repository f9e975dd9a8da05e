package dev.millrace.broker.internal.disk;

import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * A file of zeros that holds disk space, so that no other program can take it. It stays across
 * restarts, and may be deleted while the broker is stopped. Any thread may call.
 */
public final class ReserveFile {
  public static final String NAME = "reserve";
  static final int STEP_BYTES = 256 << 10;

  /** One large force would stall the commits of a log on the same disk. */
  private static final long FORCE_STEP_BYTES = 16 << 20;

  private static final byte[] ZEROS = new byte[STEP_BYTES];

  private final Disk disk;
  private final Path path;
  private volatile long bytes;

  ReserveFile(Disk disk, Path directory) {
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
        // Somebody may have deleted the file, and writing past its end would leave a hole that
        // takes no space.
        bytes = path.toFile().length();
        file.write(bytes, ZEROS, STEP_BYTES);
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
      LoggerFactory.getLogger(ReserveFile.class).warn("Cannot shorten {}: {}", path, e.toString());
      return false;
    }
  }
}
