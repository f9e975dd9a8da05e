package dev.millrace.server.connection;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;

/** A listening Unix socket, and its file. */
public final class UnixListener implements AutoCloseable {
  private static final String MODE = "unix:mode";
  private static final int TYPE_BITS = 0170000;
  private static final int SOCKET_TYPE = 0140000;
  private static final int OWNER_ONLY = 0700;

  private final Path file;
  private final Acceptor acceptor;

  private UnixListener(Path file, ServerSocketChannel socket) {
    this.file = file;
    acceptor = new Acceptor(socket, "unix", local -> true);
  }

  /**
   * Listens at a path. It replaces a socket file that nobody listens on, but no other file.
   *
   * @param mode as for {@code chmod}; zero admits the owner alone
   * @throws UncheckedIOException if it cannot listen, naming the file and the cause
   */
  public static UnixListener bind(Path file, int mode, int backlog) {
    try {
      removeIfStale(file);
      ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
      try {
        socket.bind(UnixDomainSocketAddress.of(file), backlog);
        Files.setAttribute(file, MODE, mode == 0 ? OWNER_ONLY : mode);
        return new UnixListener(file, socket);
      } catch (IOException | UnsupportedOperationException e) {
        socket.close();
        throw e;
      }
    } catch (IOException | UnsupportedOperationException e) {
      throw new UncheckedIOException(
          "Cannot listen on " + file + ": " + e.getMessage(), new IOException(e));
    }
  }

  public void serve(ConnectionLoops loops, boolean daemon) {
    SocketKind kind = SocketKind.plain();
    acceptor.serve(socket -> loops.adopt(socket, kind), daemon, loops.vitals::guard);
  }

  /**
   * Removes the file before it stops listening. Afterwards, the file could belong to a new server.
   */
  @Override
  public void close() {
    file.toFile().delete();
    acceptor.close();
  }

  private static void removeIfStale(Path file) throws IOException {
    if (!Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    if (((int) Files.getAttribute(file, MODE, LinkOption.NOFOLLOW_LINKS) & TYPE_BITS)
        != SOCKET_TYPE) {
      throw new IOException("a file of that name exists and is no socket");
    }
    try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      // A blocking call would hang on a listener whose backlog is full.
      probe.configureBlocking(false);
      probe.connect(UnixDomainSocketAddress.of(file));
    } catch (ConnectException nobodyListens) {
      Files.delete(file);
      return;
    }
    throw new IOException("another process listens on it");
  }
}
