package dev.millrace.server;

import dev.millrace.broker.Broker;
import dev.millrace.broker.command.Engine;
import dev.millrace.broker.config.BindAddress;
import dev.millrace.broker.config.Directives;
import dev.millrace.broker.config.Settings;
import dev.millrace.server.connection.ConnectionLoops;
import dev.millrace.server.connection.Listeners;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * Serves a broker to Redis clients. Any thread may call.
 *
 * <pre>{@code
 * try (Broker broker = Broker.inMemory();
 *     RespServer server = RespServer.start(broker)) {
 *   int port = server.port();
 * }
 * }</pre>
 */
public final class RespServer implements AutoCloseable {
  private static final List<BindAddress> LOOPBACK = List.of(new BindAddress("127.0.0.1", false));

  private final Listeners listeners;
  private final ConnectionLoops loops;
  private boolean closed;

  private RespServer(Listeners listeners, ConnectionLoops loops) {
    this.listeners = listeners;
    this.loops = loops;
  }

  /** Listens on a free port of 127.0.0.1. */
  public static RespServer start(Broker broker) {
    return start(broker, 0);
  }

  /**
   * Listens on a port of 127.0.0.1, or on a free one if {@code port} is zero.
   *
   * @throws UncheckedIOException if the port is in use
   */
  public static RespServer start(Broker broker, int port) {
    return start(broker.engine(), LOOPBACK, port, false);
  }

  /** As {@link #start(Broker, int)}, but its threads do not keep the JVM alive. */
  public static RespServer startAsDaemon(Broker broker, int port) {
    return start(broker.engine(), LOOPBACK, port, true);
  }

  private static RespServer start(
      Engine engine, List<BindAddress> addresses, int port, boolean daemon) {
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("the port must be from 0 to 65535, not " + port);
    }
    Settings settings = engine.settings();
    Listeners listeners = Listeners.bind(addresses, port, settings.tcpBacklog());
    RespServer server;
    try {
      server = new RespServer(listeners, new ConnectionLoops(engine));
    } catch (RuntimeException | Error e) {
      listeners.close();
      throw e;
    }
    // Under the engine, because CONFIG SET copies the settings and puts them back.
    engine.run(() -> settings.set(Directives.PORT, Integer.toString(listeners.port())));
    listeners.serve(server.loops, daemon);
    return server;
  }

  /**
   * Listens where the broker's {@code bind} and {@code port} settings say.
   *
   * @throws UncheckedIOException if the port is in use, or a required address is not this machine's
   */
  public static RespServer startAsConfigured(Broker broker) {
    Settings settings = broker.engine().settings();
    return start(broker.engine(), settings.bind(), settings.port(), false);
  }

  public int port() {
    return listeners.port();
  }

  /** Where it listens. */
  public List<InetSocketAddress> addresses() {
    return listeners.addresses();
  }

  /**
   * Frees the port, and ends the connections and threads. Replies to commands that have run get up
   * to a second to leave. The broker stays open. Closing again does nothing.
   */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      listeners.close();
      loops.close();
    }
  }
}
