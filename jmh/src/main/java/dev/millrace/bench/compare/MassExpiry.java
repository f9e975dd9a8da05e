package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/**
 * A million keys that come due in the same millisecond: how long until a subscriber has heard of
 * them all, and the longest that a PING takes meanwhile.
 */
final class MassExpiry implements Workload {
  private static final int KEYS = 1_000_000;
  private static final int LEAD_MILLIS = 5_000;
  private static final String CHANNEL = "__keyevent@0__:expired";

  @Override
  public String name() {
    return "expiry/mass";
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    try (Connection writer = server.connect();
        Connection listener = server.connect()) {
      writer.call("CONFIG", "SET", "notify-keyspace-events", "Ex");
      listener.call("SUBSCRIBE", CHANNEL);
      long dueMillis = System.currentTimeMillis() + LEAD_MILLIS;
      writer.setAll(KEYS, i -> new String[] {"SET", key(i), "due", "PXAT", "" + dueMillis});
      if (System.currentTimeMillis() > dueMillis) {
        throw new IOException(server.product.label + " took the keys after they were due");
      }
      Thread.sleep(dueMillis - System.currentTimeMillis());
      FutureTask<Long> lastHeardMillis =
          new FutureTask<>(
              () -> {
                listener.skip((long) KEYS * Connection.encode("message", CHANNEL, key(0)).length);
                return System.currentTimeMillis();
              });
      new Thread(lastHeardMillis).start();
      long longestNanos = 0;
      while (!lastHeardMillis.isDone()) {
        long start = System.nanoTime();
        writer.call("PING");
        longestNanos = Math.max(longestNanos, System.nanoTime() - start);
        Thread.sleep(1);
      }
      return List.of(
          Figure.cost("all delivered", "ms", (double) (lastHeardMillis.get() - dueMillis)),
          Figure.cost("longest PING", "ms", longestNanos / 1e6));
    } catch (ExecutionException e) {
      throw new IOException("the subscriber failed on " + server.product.label, e);
    }
  }

  private static String key(int number) {
    return "due:" + (KEYS + number);
  }
}
