package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;
import java.util.Locale;

/**
 * The longest that a command takes during BGSAVE, with five million keys or one value of five
 * million entries. The writes change the very data that is being saved.
 */
record SnapshotPause(Shape shape) implements Workload {
  private static final int ENTRIES = 5_000_000;
  private static final int BATCH = 1_000;
  private static final int WRITES_PER_POLL = 200;

  enum Shape {
    KEYS,
    LIST,
    /** The peers have no job queue, so theirs is a list. */
    QUEUE
  }

  @Override
  public String name() {
    return "snapshot/" + shape.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    try (Connection connection = server.connect()) {
      connection.call("CONFIG", "SET", "auto-aof-rewrite-percentage", "0");
      fill(connection, server.product);
      server.awaitQuiet();
      long start = System.nanoTime();
      long longestNanos = 0;
      String[] command = {"BGSAVE"};
      // Every command is timed, the polls too, so that no pause falls between two readings.
      for (int count = 1; ; count++) {
        long sent = System.nanoTime();
        Object reply = connection.call(command);
        longestNanos = Math.max(longestNanos, System.nanoTime() - sent);
        if (reply.toString().contains("rdb_bgsave_in_progress:0")) {
          break;
        }
        command =
            count % WRITES_PER_POLL == 0
                ? new String[] {"INFO", "persistence"}
                : write(server.product, (int) (count * 7919L % ENTRIES));
      }
      return List.of(
          Figure.cost("longest command", "ms", longestNanos / 1e6),
          Figure.cost("whole snapshot", "ms", (System.nanoTime() - start) / 1e6));
    }
  }

  private void fill(Connection connection, Product product) throws IOException {
    for (int from = 0; from < ENTRIES; from += BATCH) {
      for (int i = from; i < from + BATCH; i++) {
        connection.send(Connection.encode(write(product, i)));
      }
      for (int i = 0; i < BATCH; i++) {
        connection.receive();
      }
    }
  }

  private String[] write(Product product, int number) {
    if (shape == Shape.KEYS) {
      return new String[] {"SET", Data.key(number), Data.value(number)};
    }
    boolean isNative = shape == Shape.QUEUE && product == Product.MILLRACE;
    return new String[] {isNative ? "JOB.ADD" : "RPUSH", "large", Data.value(number)};
  }
}
