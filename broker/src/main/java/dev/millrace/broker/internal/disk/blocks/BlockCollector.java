package dev.millrace.broker.internal.disk.blocks;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.slf4j.LoggerFactory;

/**
 * Deletes the files that a snapshot has shown to be unused, and chooses the sparse ones whose
 * blocks the next snapshot moves. Any thread may call.
 */
final class BlockCollector {
  /** Less than this is not worth a snapshot, nor moving blocks. */
  static final long MIN_GAIN_BYTES = 16 << 20;

  /** Each round frees its files before the next copies more, which bounds the extra space. */
  private static final long MAX_MOVED_BYTES = 256 << 20;

  private final BlockDirectory directory;
  private final BlockAppender appender;
  private final BlockReader reader;

  // The monitor guards all that follows.
  private final TreeSet<Long> pins = new TreeSet<>();
  private long lastPin;

  /** Each unused file, with the last pin that may still read it. */
  private final Map<Integer, Long> unused = new HashMap<>();

  private Set<Integer> sparse = Set.of();
  private volatile long sparseWasteBytes;

  private record Use(int file, long size, long namedBytes) {
    long wasteBytes() {
      return Math.max(0, size - namedBytes);
    }
  }

  BlockCollector(BlockDirectory directory, BlockAppender appender, BlockReader reader) {
    this.directory = directory;
    this.appender = appender;
    this.reader = reader;
  }

  synchronized Runnable pin() {
    long pin = ++lastPin;
    pins.add(pin);
    return () -> {
      synchronized (this) {
        pins.remove(pin);
      }
      deleteUnused();
    };
  }

  synchronized Set<Integer> sparseFiles() {
    return sparse;
  }

  /** What moving the blocks of the sparse files would free. */
  long sparseWasteBytes() {
    return sparseWasteBytes;
  }

  /** Says that a snapshot from elsewhere may name files that were thought unused. */
  synchronized void forgetUnused() {
    unused.clear();
  }

  /**
   * Acts on a durable snapshot.
   *
   * @param sizes the files that there were when its state was frozen
   * @param namedBytes how much it names of each file
   */
  void collect(Map<Integer, Long> sizes, Map<Integer, Long> namedBytes) {
    synchronized (this) {
      sizes.keySet().stream()
          .filter(file -> !namedBytes.containsKey(file))
          .forEach(file -> unused.putIfAbsent(file, lastPin));
      chooseSparse(
          namedBytes.entrySet().stream()
              .map(
                  use ->
                      new Use(use.getKey(), sizes.getOrDefault(use.getKey(), 0L), use.getValue()))
              .sorted(Comparator.comparingDouble(use -> (double) use.namedBytes / (use.size + 1)))
              .toList());
    }
    deleteUnused();
  }

  /** Once a quarter more than the blocks is stored, it aims for an eighth. */
  private void chooseSparse(List<Use> sparsestFirst) {
    long liveBytes = sparsestFirst.stream().mapToLong(Use::namedBytes).sum();
    long wasteBytes = sparsestFirst.stream().mapToLong(Use::wasteBytes).sum();
    Set<Integer> chosen = new HashSet<>();
    long gainBytes = 0;
    long movedBytes = 0;
    boolean pays = wasteBytes > Math.max(MIN_GAIN_BYTES, liveBytes / 4);
    for (Use use : sparsestFirst) {
      if (pays && wasteBytes - gainBytes > liveBytes / 8 && movedBytes < MAX_MOVED_BYTES) {
        chosen.add(use.file);
        gainBytes += use.wasteBytes();
        movedBytes += use.namedBytes;
      }
    }
    // A file that could not be emptied, being damaged or for lack of room, must not call for one
    // snapshot after another.
    sparseWasteBytes = chosen.stream().anyMatch(sparse::contains) ? 0 : gainBytes;
    sparse = chosen;
  }

  private void deleteUnused() {
    List<Integer> files;
    synchronized (this) {
      long oldestPin = pins.isEmpty() ? Long.MAX_VALUE : pins.first();
      files =
          unused.entrySet().stream()
              .filter(each -> each.getValue() < oldestPin && !appender.isWriting(each.getKey()))
              .map(Map.Entry::getKey)
              .toList();
      files.forEach(unused::remove);
    }
    for (int file : files) {
      try {
        directory.delete(file);
      } catch (IOException e) {
        // The next snapshot finds it unused again.
        LoggerFactory.getLogger(BlockFiles.class)
            .warn("Cannot delete a block file: {}", e.toString());
      }
      reader.closeFiles(open -> open == file);
    }
  }
}
