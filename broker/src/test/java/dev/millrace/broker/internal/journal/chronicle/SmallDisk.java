package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * A file system of a given size. A file takes what has been written to it through this disk, as a
 * sparse file does. It forces nothing, since no power is cut.
 */
final class SmallDisk implements Disk {
  private final Disk real = new LocalDisk();
  private final Map<Path, Long> sizes = new HashMap<>();
  private final long totalBytes;
  private long foreignBytes;

  SmallDisk(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  /** Has another program take all but so much of what is free. */
  synchronized void fillUpTo(long leftBytes) {
    foreignBytes += freeBytes() - leftBytes;
  }

  synchronized void removeForeignFiles() {
    foreignBytes = 0;
  }

  /** What the broker's files take. */
  synchronized long usedBytes() {
    return sizes.values().stream().mapToLong(Long::longValue).sum();
  }

  synchronized long freeBytes() {
    return totalBytes - foreignBytes - usedBytes();
  }

  @Override
  public long totalBytes(Path directory) {
    return totalBytes;
  }

  @Override
  public long usableBytes(Path directory) {
    return freeBytes();
  }

  @Override
  public OpenFile open(Path path) throws IOException {
    OpenFile file = real.open(path);
    return new OpenFile() {
      @Override
      public void write(long position, byte[] bytes, int length) throws IOException {
        allocate(path, position + length);
        file.write(position, bytes, length);
      }

      @Override
      public void resize(long length) throws IOException {
        file.resize(length);
        synchronized (SmallDisk.this) {
          sizes.computeIfPresent(path, (unused, size) -> Math.min(size, length));
        }
      }

      @Override
      public void force() {}

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  private synchronized void allocate(Path path, long size) throws IOException {
    if (size - sizes.getOrDefault(path, 0L) > freeBytes()) {
      throw new IOException("No space left on device");
    }
    sizes.merge(path, size, Math::max);
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    real.createDirectory(directory);
  }

  @Override
  public synchronized void rename(Path source, Path target) throws IOException {
    real.rename(source, target);
    sizes.put(target, sizes.getOrDefault(source, 0L));
    sizes.remove(source);
  }

  @Override
  public synchronized void delete(Path path) throws IOException {
    real.delete(path);
    sizes.remove(path);
  }

  @Override
  public void forceDirectory(Path directory) {}
}
