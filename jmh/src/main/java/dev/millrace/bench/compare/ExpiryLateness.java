package dev.millrace.bench.compare;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * How long after its deadline a key's expired event reaches a subscriber, among a million keys that
 * have hours to live. An event that has not come when the wait ends counts as that late.
 */
final class ExpiryLateness implements Workload {
  private static final int DISTANT_KEYS = 1_000_000;
  private static final int DUE_KEYS = 1_000;
  private static final int SPACING_MILLIS = 3;
  private static final int LEAD_MILLIS = 500;
  private static final int GRACE_MILLIS = 3_000;

  @Override
  public String name() {
    return "expiry/lateness";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.EVERYSEC, Storage.ALWAYS);
  }

  @Override
  public List<Figure> run(Server server) throws IOException {
    try (Connection writer = server.connect();
        Connection listener = server.connect()) {
      writer.setAll(
          DISTANT_KEYS,
          i -> new String[] {"SET", "distant:" + i, "value", "EX", "" + (10_000 + i % 9_973)});
      writer.call("CONFIG", "SET", "notify-keyspace-events", "Ex");
      listener.call("SUBSCRIBE", "__keyevent@0__:expired");
      long firstMillis = System.currentTimeMillis() + LEAD_MILLIS;
      writer.setAll(DUE_KEYS, i -> namedAfterDeadline(firstMillis + (long) i * SPACING_MILLIS));
      List<Figure> figures =
          listen(listener, firstMillis + DUE_KEYS * SPACING_MILLIS + GRACE_MILLIS);
      writer.call("CONFIG", "SET", "notify-keyspace-events", "");
      return figures;
    }
  }

  private static String[] namedAfterDeadline(long millis) {
    return new String[] {"SET", "" + millis, "due", "PXAT", "" + millis};
  }

  private static List<Figure> listen(Connection listener, long endMillis) throws IOException {
    double[] lateMillis = new double[DUE_KEYS];
    Arrays.fill(lateMillis, GRACE_MILLIS);
    int heard = 0;
    try {
      for (; heard < DUE_KEYS; heard++) {
        listener.readTimeoutMillis((int) Math.max(endMillis - System.currentTimeMillis(), 1));
        long deadline = Long.parseLong(((List<?>) listener.receive()).get(2).toString());
        lateMillis[heard] = Lateness.millisSince(deadline);
      }
    } catch (SocketTimeoutException expected) {
      // The rest keep the lateness that they have at least.
    }
    List<Figure> figures = new ArrayList<>(Lateness.figures(lateMillis));
    figures.add(new Figure("events heard", "of " + DUE_KEYS, true, heard));
    return figures;
  }
}
