package dev.millrace.server.connection;

import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/** Decides whether a new connection is served, and sets up its socket. */
final class AcceptPolicy {
  /** The most that Linux accepts. */
  private static final int MAX_KEEPALIVE_SECONDS = 32_767;

  private static final int KEEPALIVE_PROBES = 3;
  private static final String PROTECTED_MODE =
      "DENIED Redis is running in protected mode because protected mode is enabled and no password"
          + " is set for the default user. In this mode connections are only accepted from the"
          + " loopback interface. To accept others, set a password with 'requirepass'. Or, if the"
          + " network is trusted, turn protection off with '--protected-mode no' at the start, or"
          + " with 'CONFIG SET protected-mode no' from the loopback interface.";

  private AcceptPolicy() {}

  /** The error for a peer that is not served, or null. The engine is held. */
  static @Nullable String refusal(Engine engine, InetAddress peer) {
    Settings settings = engine.settings();
    if (engine.sessions().listed().size() >= settings.maxClients()
        || !engine.clientMemory().admitsConnection()) {
      return "ERR max number of clients reached";
    }
    if (settings.protectedMode()
        && engine.sessions().accounts().admitsAnyone()
        && !peer.isLoopbackAddress()) {
      return PROTECTED_MODE;
    }
    return null;
  }

  /** As on Redis, a dead peer is noticed after twice {@code tcp-keepalive}. */
  static void configure(SocketChannel socket, Settings settings) throws IOException {
    socket.setOption(StandardSocketOptions.TCP_NODELAY, true);
    int seconds = Math.min(settings.tcpKeepaliveSeconds(), MAX_KEEPALIVE_SECONDS);
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, seconds > 0);
    if (seconds > 0 && socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE)) {
      int intervalSeconds = Math.max(1, seconds / KEEPALIVE_PROBES);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, seconds);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, intervalSeconds);
      socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, KEEPALIVE_PROBES);
    }
  }
}
