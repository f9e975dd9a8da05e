package dev.millrace.client;

import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.server.RespServer;
import java.time.Instant;
import java.util.function.BooleanSupplier;

/** A broker on a manual clock, and a client on it. */
final class Rig implements AutoCloseable {
  enum Way {
    IN_PROCESS,
    NETWORK,
    CLUSTER_OF_ONE
  }

  record Mail(String to, Instant sendAt) {}

  final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
  final Broker broker;
  final RespServer server;
  final JobClient client;

  Rig(Way way) {
    String clustered = way == Way.CLUSTER_OF_ONE ? "yes" : "no";
    broker = Broker.builder().clock(clock).config("cluster-enabled", clustered).build();
    server = RespServer.start(broker);
    client =
        way != Way.IN_PROCESS
            ? JobClient.connect(urlOf(server.port()))
            : JobClient.on(new InProcessTransport(broker));
  }

  static String urlOf(int port) {
    return "redis://127.0.0.1:" + port;
  }

  /** With a short timeout, a first call could fail while a stalled machine is still connecting. */
  static JobClient connectWithTimeout(String url, String timeout) throws InterruptedException {
    JobClient client = JobClient.connect(url + "?timeout=" + timeout);
    until(client::isConnected);
    return client;
  }

  /** The test's own timeout ends a wait that is in vain. */
  static void until(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      Thread.sleep(2);
    }
  }

  static void untilCount(JobQueue<?> queue, JobState state, long count)
      throws InterruptedException {
    until(() -> queue.counts().get(state) == count);
  }

  @Override
  public void close() {
    try (broker;
        server) {
      client.close();
    }
  }
}
