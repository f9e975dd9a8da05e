package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The block files of one directory, with their sizes. Any thread may call.
 *
 * <p>A file's id is random, so that a file from a backup or another replica never takes the place
 * of a different one.
 */
final class BlockDirectory {
  /** A file takes no further block once it has this size. */
  static final int FILE_BYTES = 32 << 20;

  /** A backup that copies {@code snapshot-*} gets these files too. */
  private static final String PREFIX = "snapshot-blocks-";

  private static final Pattern NAME = Pattern.compile(PREFIX + "([0-9a-f]{8})");

  final Disk disk;
  final Path path;

  /** A size includes the blocks that are yet to be written. */
  private final Map<Integer, Long> sizes = new HashMap<>();

  private volatile long totalBytes;

  BlockDirectory(Disk disk, Path path) {
    this.disk = disk;
    this.path = path;
  }

  /** The bytes with which each file starts. */
  static byte[] header() {
    byte[] header = new byte[FrameFormat.IDENTITY_BYTES];
    FrameFormat.putIdentity(FrameFormat.view(header));
    return header;
  }

  Path pathOf(int file) {
    return path.resolve(PREFIX + HexFormat.of().toHexDigits(file));
  }

  /** Takes note of the files that have come from elsewhere, such as an earlier run. */
  void scan() throws IOException {
    try (Stream<Path> entries = Files.list(path)) {
      for (Path entry : entries.toList()) {
        Matcher name = NAME.matcher(entry.getFileName().toString());
        if (name.matches()) {
          int file = HexFormat.fromHexDigits(name.group(1));
          growTo(file, Files.size(entry));
        }
      }
    }
  }

  /** Chooses the id of a file that the caller will create. */
  synchronized int newFile() {
    int file;
    do {
      file = ThreadLocalRandom.current().nextInt();
    } while (sizes.putIfAbsent(file, 0L) != null);
    return file;
  }

  synchronized void growTo(int file, long size) {
    long before = sizes.getOrDefault(file, 0L);
    sizes.put(file, Math.max(before, size));
    totalBytes += Math.max(0, size - before);
  }

  void delete(int file) throws IOException {
    disk.delete(pathOf(file));
    synchronized (this) {
      Long size = sizes.remove(file);
      totalBytes -= size == null ? 0 : size;
    }
  }

  synchronized Map<Integer, Long> sizes() {
    return new HashMap<>(sizes);
  }

  long totalBytes() {
    return totalBytes;
  }
}
