package dev.millrace.server;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.config.BindAddress;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.server.connection.ConnectionLoops;
import dev.millrace.server.connection.Listeners;
import dev.millrace.server.connection.SocketKind;
import dev.millrace.server.connection.UnixListener;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

  private @Nullable Listeners plain;
  private @Nullable Listeners encrypted;
  private @Nullable UnixListener unix;
  private @Nullable ConnectionLoops loops;
  private boolean closed;

  private RespServer() {}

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
    return startOnLoopback(broker.unwrap(Engine.class), port, false);
  }

  /** As {@link #start(Broker, int)}, but its threads do not keep the JVM alive. */
  public static RespServer startAsDaemon(Broker broker, int port) {
    return startOnLoopback(broker.unwrap(Engine.class), port, true);
  }

  /**
   * Listens where the broker's {@code bind}, {@code port}, {@code tls-port} and {@code unixsocket}
   * settings say. Beside either of the last two, port 0 means no plain port rather than a free one.
   *
   * @throws UncheckedIOException if a port or socket is in use, or a required address is not this
   *     machine's
   * @throws IllegalArgumentException if the TLS settings or their files cannot be used
   */
  public static RespServer startAsConfigured(Broker broker) {
    Settings settings = broker.unwrap(Engine.class).settings();
    Path socketFile = settings.file(Directives.UNIXSOCKET);
    SocketKind tls = settings.tlsPort() == 0 ? null : SocketKind.encrypted(settings);
    return new RespServer()
        .open(
            broker.unwrap(Engine.class),
            tls,
            false,
            server -> {
              if (settings.port() != 0 || (tls == null && socketFile == null)) {
                server.plain =
                    Listeners.bind(settings.bind(), settings.port(), settings.tcpBacklog());
              }
              if (tls != null) {
                server.encrypted =
                    Listeners.bind(settings.bind(), settings.tlsPort(), settings.tcpBacklog());
              }
              if (socketFile != null) {
                server.unix =
                    UnixListener.bind(
                        socketFile, settings.get(Directives.UNIXSOCKETPERM), settings.tcpBacklog());
              }
            });
  }

  private static RespServer startOnLoopback(Engine engine, int port, boolean daemon) {
    if (port < 0 || port > 65_535) {
      throw new IllegalArgumentException("the port must be from 0 to 65535, not " + port);
    }
    return new RespServer()
        .open(
            engine,
            null,
            daemon,
            server ->
                server.plain = Listeners.bind(LOOPBACK, port, engine.settings().tcpBacklog()));
  }

  /** Serves nobody until every listener is bound, and leaves nothing open if one cannot be. */
  private synchronized RespServer open(
      Engine engine, @Nullable SocketKind tls, boolean daemon, Consumer<RespServer> bind) {
    try {
      bind.accept(this);
      loops = new ConnectionLoops(engine);
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
    // Under the engine, because CONFIG SET copies the settings and puts them back.
    engine.run(() -> engine.settings().set(Directives.PORT, Integer.toString(port())));
    if (plain != null) {
      plain.serve(loops, SocketKind.plain(), daemon);
    }
    if (encrypted != null) {
      encrypted.serve(loops, requireNonNull(tls), daemon);
    }
    if (unix != null) {
      unix.serve(loops, daemon);
    }
    return this;
  }

  /** The port without TLS, or zero if there is none. */
  public int port() {
    return plain == null ? 0 : plain.port();
  }

  /** Where it listens without TLS. */
  public List<InetSocketAddress> addresses() {
    return plain == null ? List.of() : plain.addresses();
  }

  /** Where it listens with TLS. */
  public List<InetSocketAddress> tlsAddresses() {
    return encrypted == null ? List.of() : encrypted.addresses();
  }

  /**
   * Frees the port, and ends the connections and threads. Replies to commands that have run get up
   * to a second to leave. The broker stays open. Closing again does nothing.
   */
  @Override
  public synchronized void close() {
    if (!closed) {
      closed = true;
      Stream.of(plain, encrypted).filter(Objects::nonNull).forEach(Listeners::close);
      if (unix != null) {
        unix.close();
      }
      if (loops != null) {
        loops.close();
      }
    }
  }
}
