package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;

/**
 * The time from a new process to its first answer, after five million writes of 64 bytes to a
 * million keys and a clean stop. Each product compacts its log by its own default rules.
 */
final class Restart implements Workload {
  private static final int WRITES = 5_000_000;
  private static final int KEYS = 1_000_000;

  @Override
  public String name() {
    return "restart";
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    try (Connection writer = server.connect()) {
      writer.setAll(WRITES, i -> new String[] {"SET", Data.key(i % KEYS), Data.value(i)});
    }
    server.awaitQuiet();
    server.stop();
    long start = System.nanoTime();
    server.start();
    double millis = (System.nanoTime() - start) / 1e6;
    try (Connection reader = server.connect()) {
      if (!reader.call("DBSIZE").equals("" + KEYS)) {
        throw new IOException(server.product.label + " lost keys");
      }
    }
    return List.of(Figure.cost("to first reply", "ms", millis));
  }
}
