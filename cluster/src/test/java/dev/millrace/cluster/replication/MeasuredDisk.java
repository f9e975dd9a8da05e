package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/** Reports a small file system. Ratis writes past it, so it notes how full it would have been. */
final class MeasuredDisk implements Disk {
  final AtomicLong leastFreeBytes = new AtomicLong(Long.MAX_VALUE);
  volatile long totalBytes;
  private final Disk real = new LocalDisk();

  volatile Runnable beforeMeasuring = () -> {};

  MeasuredDisk(long totalBytes) {
    this.totalBytes = totalBytes;
  }

  @Override
  public long totalBytes(Path directory) {
    return totalBytes;
  }

  @Override
  public long usableBytes(Path directory) {
    beforeMeasuring.run();
    long freeBytes = totalBytes - sizeOf(directory.toFile());
    leastFreeBytes.accumulateAndGet(freeBytes, Math::min);
    return Math.max(0, freeBytes);
  }

  private static long sizeOf(File file) {
    File[] children = file.listFiles();
    return children == null
        ? file.length()
        : Arrays.stream(children).mapToLong(MeasuredDisk::sizeOf).sum();
  }

  @Override
  public OpenFile open(Path file) throws IOException {
    return real.open(file);
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    real.createDirectory(directory);
  }

  @Override
  public void rename(Path source, Path target) throws IOException {
    real.rename(source, target);
  }

  @Override
  public void delete(Path path) throws IOException {
    real.delete(path);
  }

  @Override
  public void forceDirectory(Path directory) throws IOException {
    real.forceDirectory(directory);
  }
}
