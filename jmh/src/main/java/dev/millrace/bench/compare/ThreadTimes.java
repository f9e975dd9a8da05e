package dev.millrace.bench.compare;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/**
 * The CPU time of a Linux process to the nanosecond, where {@link Server#cpuTime} has steps of 10
 * ms. The JIT's threads are counted apart, as a warm server has them idle; the collector's count.
 */
final class ThreadTimes {
  private final Path threads;
  private final Map<Path, Boolean> isCompiler = new HashMap<>();
  private final Map<Path, Long> nanosByThread = new HashMap<>();

  ThreadTimes(long pid) {
    threads = Path.of("/proc", Long.toString(pid), "task");
  }

  long nanos() throws IOException {
    return sum(false);
  }

  long compilerNanos() throws IOException {
    return sum(true);
  }

  private long sum(boolean ofCompilers) throws IOException {
    try (DirectoryStream<Path> listing = Files.newDirectoryStream(threads)) {
      for (Path thread : listing) {
        try {
          read(thread, ofCompilers);
        } catch (IOException e) {
          // A thread that has just ended keeps its last reading.
          if (Files.exists(thread)) {
            throw e;
          }
        }
      }
    }
    return nanosByThread.entrySet().stream()
        .filter(each -> isCompiler.getOrDefault(each.getKey(), false) == ofCompilers)
        .mapToLong(Map.Entry::getValue)
        .sum();
  }

  private void read(Path thread, boolean ofCompilers) throws IOException {
    if (!isCompiler.containsKey(thread)) {
      isCompiler.put(thread, Files.readString(thread.resolve("comm")).contains("Compiler"));
    }
    if (isCompiler.getOrDefault(thread, false) == ofCompilers) {
      String times = Files.readString(thread.resolve("schedstat"));
      nanosByThread.put(thread, Long.parseLong(times.substring(0, times.indexOf(' '))));
    }
  }
}
