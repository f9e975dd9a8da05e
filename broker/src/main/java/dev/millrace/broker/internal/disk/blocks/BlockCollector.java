package dev.millrace.broker.internal.disk.blocks;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /** The files of each snapshot that is being sent away. */
  private final List<Set<Integer>> retained = new ArrayList<>();

  /** Is held while files are deleted, and taken before the monitor. */
  private final Object deleting = new Object();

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

  /** Keeps these files, unlike a pin no others, until the returned action runs. */
  synchronized Runnable retain(Set<Integer> files) {
    retained.add(files);
    return () -> {
      synchronized (this) {
        retained.remove(files);
      }
      deleteUnused();
    };
  }

  /** Says that a snapshot from elsewhere may name files that were thought unused. */
  void forgetUnused() {
    synchronized (deleting) {
      synchronized (this) {
        unused.clear();
      }
    }
  }

  /** Takes the files that nothing names any more, apart from the images that are open now. */
  void collect(Stream<Integer> unnamed) {
    synchronized (this) {
      unnamed.forEach(file -> unused.putIfAbsent(file, lastPin));
    }
    deleteUnused();
  }

  private void deleteUnused() {
    // Whoever has nothing to delete must not wait for another thread's deletions.
    if (!deletable().isEmpty()) {
      synchronized (deleting) {
        delete(deletable());
      }
    }
  }

  private synchronized List<Integer> deletable() {
    long oldestPin = pins.isEmpty() ? Long.MAX_VALUE : pins.first();
    return unused.entrySet().stream()
        .filter(each -> each.getValue() < oldestPin && !appender.isWriting(each.getKey()))
        .map(Map.Entry::getKey)
        .filter(file -> retained.stream().noneMatch(some -> some.contains(file)))
        .toList();
  }

  private void delete(List<Integer> files) {
    synchronized (this) {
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
