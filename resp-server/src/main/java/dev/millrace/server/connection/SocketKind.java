package dev.millrace.server.connection;

import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.nio.channels.SocketChannel;

/**
 * Says whether the sockets that a listener accepts are plain or use TLS, and wraps them
 * accordingly.
 */
public abstract class SocketKind {
  SocketKind() {}

  public static SocketKind plain() {
    return new SocketKind() {
      @Override
      ClientSocket wrap(SocketChannel socket, TransferBuffer transfer) throws IOException {
        return new ClientSocket(socket, transfer);
      }
    };
  }

  /** Throws {@link SettingException} for settings or files that cannot be used. */
  public static SocketKind encrypted(Settings settings) {
    return TlsSocket.kind(settings);
  }

  abstract ClientSocket wrap(SocketChannel socket, TransferBuffer transfer) throws IOException;
}
