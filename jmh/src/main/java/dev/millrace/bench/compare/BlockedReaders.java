package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** What pipelined adds cost while 9,000 clients wait for events of another type, and with none. */
record BlockedReaders() implements Workload {
  private static final int READERS = 9_000;
  private static final int PIPELINE = 1_000;
  private static final int PIPELINES = 300;
  private static final byte[] ADD = Connection.encode("JOB.ADD", "load", "payload");
  private static final byte[] READ =
      Connection.encode("QUEUE.EVENTS", "load", "$", "BLOCK", "0", "ONLY", "cancelled");

  @Override
  public String name() {
    return "jobs/blocked-readers";
  }

  @Override
  public List<Product> products() {
    return List.of(Product.MILLRACE);
  }

  @Override
  public int warmUps() {
    return 1;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    List<Connection> readers = new ArrayList<>();
    try (Connection producer = server.connect()) {
      double alone = microsPerAdd(producer);
      producer.call("DEL", "load");
      producer.call("JOB.ADD", "load", "payload");
      for (int i = 0; i < READERS; i++) {
        Connection reader = server.connect();
        readers.add(reader);
        reader.send(READ);
        reader.skip(0);
      }
      while (!producer.call("INFO", "clients").toString().contains("blocked_clients:" + READERS)) {
        Thread.sleep(10);
      }
      double watched = microsPerAdd(producer);
      return List.of(
          Figure.cost("add, no reader", "µs", alone),
          Figure.cost("add, 9,000 readers", "µs", watched),
          Figure.cost("with readers / without", "×", watched / alone));
    } finally {
      for (Connection reader : readers) {
        reader.close();
      }
    }
  }

  private static double microsPerAdd(Connection producer) throws IOException {
    long startNanos = System.nanoTime();
    for (int round = 0; round < PIPELINES; round++) {
      for (int i = 0; i < PIPELINE; i++) {
        producer.send(ADD);
      }
      for (int i = 0; i < PIPELINE; i++) {
        producer.receive();
      }
    }
    return (double) (System.nanoTime() - startNanos) / 1000 / (PIPELINES * PIPELINE);
  }
}
