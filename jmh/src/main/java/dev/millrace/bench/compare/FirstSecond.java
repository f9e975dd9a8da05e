package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;

/** A new process: the time to its first answer, and one client's SETs in the second after it. */
final class FirstSecond implements Workload {
  private static final int PIPELINE = 16;
  private static final long SECOND_NANOS = 1_000_000_000L;
  private static final String VALUE = Data.value(0);

  @Override
  public String name() {
    return "first-second";
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    server.awaitQuiet();
    server.stop();
    server.deleteData();
    long launched = System.nanoTime();
    server.start();
    long started = System.nanoTime();
    long longestNanos = 0;
    int writes = 0;
    try (Connection writer = server.connect()) {
      for (long now = started; now - started < SECOND_NANOS; writes += PIPELINE) {
        int first = writes;
        long sent = now;
        writer.setAll(PIPELINE, i -> new String[] {"SET", Data.key(first + i), VALUE});
        now = System.nanoTime();
        longestNanos = Math.max(longestNanos, now - sent);
      }
    }
    return List.of(
        Figure.cost("to first reply", "ms", (started - launched) / 1e6),
        Figure.rate("SET", writes),
        Figure.cost("longest wait", "ms", longestNanos / 1e6));
  }
}
