package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * The waits that a writer sees, collector pauses included, while it fills ten million keys and then
 * replaces random ones with values of other lengths.
 */
final class LargeKeyspace implements Workload {
  private static final int KEYS = 10_000_000;
  private static final int REPLACEMENTS = 4_000_000;
  private static final int PIPELINE = 200;
  private static final String VALUE = Data.value(0);

  @Override
  public String name() {
    return "large-keyspace";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY);
  }

  @Override
  public List<Figure> run(Server server) throws IOException {
    SplittableRandom random = new SplittableRandom(1);
    double[] waitMillis = new double[(KEYS + REPLACEMENTS) / PIPELINE];
    try (Connection writer = server.connect()) {
      for (int batch = 0; batch < waitMillis.length; batch++) {
        for (int number = batch * PIPELINE; number < (batch + 1) * PIPELINE; number++) {
          boolean isNew = number < KEYS;
          String key = Data.key(isNew ? number : random.nextInt(KEYS));
          writer.send(
              Connection.encode("SET", key, isNew ? VALUE : VALUE.substring(random.nextInt(16))));
        }
        long sent = System.nanoTime();
        writer.skip((long) PIPELINE * "+OK\r\n".length());
        waitMillis[batch] = (System.nanoTime() - sent) / 1e6;
      }
    }
    Arrays.sort(waitMillis);
    return List.of(
        Figure.cost("p99.9", "ms", waitMillis[waitMillis.length * 999 / 1000]),
        Figure.cost("longest wait", "ms", waitMillis[waitMillis.length - 1]),
        Figure.cost("resident memory", "MB", server.residentBytes() / 1e6));
  }
}
