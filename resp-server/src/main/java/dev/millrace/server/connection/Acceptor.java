package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.thread.Daemons;
import java.io.Closeable;
import java.io.IOException;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A listening socket with a thread of its own, so that clients get in while a script occupies a
 * loop.
 */
final class Acceptor {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(200);

  private final ServerSocketChannel listener;
  private final String name;
  private final Predicate<SocketAddress> isWanted;
  private @Nullable Thread thread;
  private volatile boolean closed;

  /** Connections are dropped unless their local address is wanted. */
  Acceptor(ServerSocketChannel listener, String name, Predicate<SocketAddress> isWanted) {
    this.listener = listener;
    this.name = name;
    this.isWanted = isWanted;
  }

  /**
   * Starts accepting. The loops start on this thread, and so are daemons if it is.
   *
   * @param guard wraps the thread's work, to hear if it dies
   */
  void serve(Listeners.Adopter adopter, boolean daemon, UnaryOperator<Runnable> guard) {
    thread = new Thread(guard.apply(() -> accept(adopter)), "millrace-accept-" + name);
    thread.setDaemon(daemon);
    thread.start();
  }

  /** When it returns, the address is free and no further socket is handed over. */
  void close() {
    closed = true;
    closeOrLog(listener);
    if (thread != null) {
      Daemons.awaitEnd(thread);
    }
  }

  private void accept(Listeners.Adopter adopter) {
    boolean failing = false;
    while (listener.isOpen()) {
      try {
        handOver(listener.accept(), adopter);
        failing = false;
      } catch (IOException | RuntimeException | VirtualMachineError e) {
        if (failing && e instanceof VirtualMachineError lasting) {
          // A process whose heap stays exhausted must not live on and serve nobody.
          throw lasting;
        }
        // Usually there is no file descriptor left, until some client leaves.
        if (listener.isOpen()) {
          if (!failing) {
            LoggerFactory.getLogger(Acceptor.class).warn("Cannot accept a connection", e);
          }
          failing = true;
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    }
    if (!closed) {
      throw new IllegalStateException("an interrupt has closed the listener on " + name);
    }
  }

  private void handOver(SocketChannel socket, Listeners.Adopter adopter) {
    boolean adopted = false;
    try {
      if (isWanted.test(socket.getLocalAddress())) {
        adopter.adopt(socket);
        adopted = true;
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Acceptor.class).debug("A client left while connecting", e);
    } finally {
      if (!adopted) {
        closeOrLog(socket);
      }
    }
  }

  private static void closeOrLog(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      LoggerFactory.getLogger(Acceptor.class).warn("Cannot close a socket", e);
    }
  }
}
