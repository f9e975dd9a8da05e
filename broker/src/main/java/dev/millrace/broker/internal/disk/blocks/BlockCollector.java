package dev.millrace.broker.internal.disk.blocks;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Deletes the files that a snapshot has shown to be unused, once nothing reads them any more. Any
 * thread may call.
 */
final class BlockCollector {
  private final BlockDirectory directory;
  private final BlockAppender appender;
  private final BlockReader reader;

  // The monitor guards all that follows.
  private final TreeSet<Long> pins = new TreeSet<>();
  private long lastPin;

  /** Each unused file, with the last pin that may still read it. */
  private final Map<Integer, Long> unused = new HashMap<>();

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

  /** Says that a snapshot from elsewhere may name files that were thought unused. */
  synchronized void forgetUnused() {
    unused.clear();
  }

  /** Takes the files that nothing names any more, apart from the images that are open now. */
  void collect(Stream<Integer> unnamed) {
    synchronized (this) {
      unnamed.forEach(file -> unused.putIfAbsent(file, lastPin));
    }
    deleteUnused();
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
