package dev.millrace.bench.compare;

import com.github.fppt.jedismock.RedisServer;
import dev.millrace.server.junit.MillraceServer;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Measures one Redis stand-in in a JVM of its own. Before the first figure it uses no lambda or
 * string concatenation, as that would pay part of the stand-in's cold start.
 */
public enum StandIn {
  MILLRACE {
    @Override
    Running start() {
      MillraceServer server = MillraceServer.start();
      return new Running(server.port()) {
        @Override
        public void close() {
          server.close();
        }
      };
    }
  },
  JEDIS_MOCK {
    @Override
    Running start() throws IOException {
      RedisServer server = RedisServer.newRedisServer(0, InetAddress.getLoopbackAddress()).start();
      return new Running(server.getBindPort()) {
        @Override
        public void close() throws IOException {
          server.stop();
        }
      };
    }
  };

  private static final int WARM_STARTS = 100;
  private static final long LOAD_NANOS = 2_000_000_000;
  private static final int COMMANDS_PER_ROUND = 5_000;

  abstract static class Running implements Closeable {
    final int port;

    Running(int port) {
      this.port = port;
    }
  }

  abstract Running start() throws IOException;

  /** Takes a constant's name, and prints the figures of {@link StandIns} on its last line. */
  public static void main(String[] args) throws IOException {
    StandIn standIn = valueOf(args[0]);
    double coldMillis = standIn.millisToFirstPing();
    double[] warmMillis = new double[WARM_STARTS];
    for (int i = 0; i < WARM_STARTS; i++) {
      warmMillis[i] = standIn.millisToFirstPing();
    }
    Arrays.sort(warmMillis);
    double thousandsPerSecond;
    try (Running server = standIn.start();
        Connection client = new Connection(server.port)) {
      pipeline(client);
      thousandsPerSecond = pipeline(client) / 1000;
    }
    System.out.println(coldMillis + " " + Results.median(warmMillis) + " " + thousandsPerSecond);
  }

  private double millisToFirstPing() throws IOException {
    long startNanos = System.nanoTime();
    try (Running server = start();
        Connection client = new Connection(server.port)) {
      client.call("PING");
      return (System.nanoTime() - startNanos) / 1e6;
    }
  }

  /** Returns the commands a second. */
  private static double pipeline(Connection client) throws IOException {
    long startNanos = System.nanoTime();
    long commands = 0;
    while (System.nanoTime() - startNanos < LOAD_NANOS) {
      client.setAll(COMMANDS_PER_ROUND, i -> new String[] {"SET", "key:" + i, "value"});
      commands += COMMANDS_PER_ROUND;
    }
    return commands * 1e9 / (System.nanoTime() - startNanos);
  }
}
