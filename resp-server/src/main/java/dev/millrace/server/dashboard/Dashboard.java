package dev.millrace.server.dashboard;

import dev.millrace.broker.Broker;
import dev.millrace.server.dashboard.internal.DashboardServer;
import java.net.URI;

/**
 * Serves a broker's dashboard, {@code /metrics} and {@code /health} over HTTP. It needs {@code
 * io.netty:netty-codec-http} on the class path. Its threads do not keep the JVM alive. Any thread
 * may call.
 *
 * <pre>{@code
 * try (Dashboard dashboard = Dashboard.start(broker)) {
 *   System.out.println(dashboard.url());
 * }
 * }</pre>
 */
public final class Dashboard implements AutoCloseable {
  private final DashboardServer server;

  private Dashboard(DashboardServer server) {
    this.server = server;
  }

  /** Listens on a free port of the broker's {@code dashboard-bind}, by default loopback. */
  public static Dashboard start(Broker broker) {
    return start(broker, 0);
  }

  /**
   * Listens on this port, or on a free one if it is zero. It uses TLS if the broker has a {@code
   * tls-port}.
   *
   * @throws java.io.UncheckedIOException if the port is in use
   */
  public static Dashboard start(Broker broker, int port) {
    requireHttpCodec();
    return new Dashboard(DashboardServer.start(broker, port));
  }

  public int port() {
    return server.port();
  }

  /** Such as {@code http://127.0.0.1:8080/}. */
  public URI url() {
    return server.url();
  }

  /** Frees the port, and ends the connections and threads. The broker stays open. */
  @Override
  public void close() {
    server.close();
  }

  /** Otherwise its lack would show only at the first request, and on another thread. */
  private static void requireHttpCodec() {
    try {
      Class.forName("io.netty.handler.codec.http.HttpMessage");
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("the dashboard needs io.netty:netty-codec-http", e);
    }
  }
}
