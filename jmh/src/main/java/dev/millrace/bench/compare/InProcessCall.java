package dev.millrace.bench.compare;

import dev.millrace.broker.Broker;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;

/** SET and GET from one thread: here on a broker in this JVM, on the peers as round trips. */
final class InProcessCall implements Workload {
  private static final int KEYS = 10_000;
  private static final int CALLS = 10_000_000;
  private static final int ROUND_TRIPS = 30_000;

  @Override
  public String name() {
    return "in-process";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY);
  }

  @Override
  public List<Figure> run(Server server) throws IOException {
    String[] keys = IntStream.range(0, KEYS).mapToObj(Data::key).toArray(String[]::new);
    String value = Data.value(0);
    boolean inProcess = server.product == Product.MILLRACE;
    int calls = inProcess ? CALLS : ROUND_TRIPS;
    try (Broker broker = Broker.inMemory();
        Connection connection = server.connect()) {
      long start = System.nanoTime();
      for (int i = 0; i < calls / 2; i++) {
        String key = keys[i % KEYS];
        Object read;
        if (inProcess) {
          broker.set(key, value);
          read = broker.get(key).orElseThrow();
        } else {
          connection.call("SET", key, value);
          read = connection.call("GET", key);
        }
        if (!value.equals(read)) {
          throw new IOException(server.product.label + " gave " + read);
        }
      }
      return List.of(Figure.rate("calls", calls * 1e9 / (double) (System.nanoTime() - start)));
    }
  }
}
