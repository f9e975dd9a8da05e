package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.FrameFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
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
  private static final long MIN_FILE_BYTES = 512 << 10;
  private static final long MAX_FILE_BYTES = 32 << 20;

  /** Space comes back a file at a time, so a file is at most this part of a small disk. */
  private static final int FILE_FRACTION = 64;

  private static final long CHECK_GAP_BYTES = 256 << 10;

  /** A backup that copies {@code snapshot-*} gets these files too. */
  private static final String PREFIX = "snapshot-blocks-";

  private static final Pattern NAME = Pattern.compile(PREFIX + "([0-9a-f]{8})");

  final DiskReserve space;
  final Disk disk;
  final Path path;

  /** A size includes the blocks that are yet to be written. */
  private final Map<Integer, Long> sizes = new HashMap<>();

  private final AtomicLong writtenBytes = new AtomicLong();
  private volatile long totalBytes;
  private volatile long largestBytes;

  BlockDirectory(DiskReserve space, Path path) {
    this.space = space;
    this.path = path;
    disk = space.disk();
  }

  /** Whether a file of this size takes no further block. */
  boolean isFull(int fileBytes) {
    long shareBytes = space.capacityBytes() / FILE_FRACTION;
    return fileBytes >= Math.max(MIN_FILE_BYTES, Math.min(MAX_FILE_BYTES, shareBytes));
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

  /** The size of each block file in a directory. */
  static Map<Integer, Long> list(Path path) throws IOException {
    Map<Integer, Long> found = new HashMap<>();
    try (Stream<Path> entries = Files.list(path)) {
      for (Path entry : entries.toList()) {
        Matcher name = NAME.matcher(entry.getFileName().toString());
        if (name.matches()) {
          found.put(HexFormat.fromHexDigits(name.group(1)), entry.toFile().length());
        }
      }
    }
    return found;
  }

  /** Takes note of the files that have come from elsewhere, such as an earlier run. */
  void scan() throws IOException {
    list(path).forEach(this::growTo);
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
    largestBytes = Math.max(largestBytes, size);
  }

  /** Has the reserve measure again after every few blocks. Call it without holding a monitor. */
  void noteWritten(int bytes) {
    long after = writtenBytes.addAndGet(bytes);
    if (after / CHECK_GAP_BYTES != (after - bytes) / CHECK_GAP_BYTES) {
      space.review();
    }
  }

  void delete(int file) throws IOException {
    disk.delete(pathOf(file));
    synchronized (this) {
      Long size = sizes.remove(file);
      totalBytes -= size == null ? 0 : size;
      largestBytes = sizes.values().stream().mapToLong(Long::longValue).max().orElse(0);
    }
  }

  synchronized Map<Integer, Long> sizes() {
    return new HashMap<>(sizes);
  }

  long largestBytes() {
    return largestBytes;
  }

  long totalBytes() {
    return totalBytes;
  }
}
