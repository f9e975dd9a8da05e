package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.config.BindAddress;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * The listening sockets. Each has a thread of its own, so that new clients get in while a script
 * occupies an event loop.
 *
 * <p>Java's IPv6 wildcard always takes IPv4 too. If it is among the addresses it is the only one
 * bound, and connections to IPv4 addresses that were not asked for are dropped.
 */
public final class Listeners implements AutoCloseable {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(200);

  private final Set<InetAddress> hosts;
  private final List<ServerSocketChannel> sockets = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private int port;

  private Listeners(Set<InetAddress> hosts, int port) {
    this.hosts = hosts;
    this.port = port;
  }

  /**
   * Binds every address to one port, which is a free one if {@code port} is zero.
   *
   * @throws UncheckedIOException if one cannot be bound, naming it and the cause
   */
  public static Listeners bind(List<BindAddress> addresses, int port, int backlog) {
    Listeners listeners = new Listeners(resolve(addresses, port), port);
    for (InetAddress host : listeners.hosts) {
      if (listeners.hosts.stream().noneMatch(other -> covers(other, host))) {
        try {
          listeners.listen(host, backlog);
        } catch (IOException e) {
          listeners.close();
          throw cannotListen(host.getHostAddress(), listeners.port, e);
        }
      }
    }
    return listeners;
  }

  public int port() {
    return port;
  }

  public List<InetSocketAddress> addresses() {
    return hosts.stream().map(host -> new InetSocketAddress(host, port)).toList();
  }

  /** Starts accepting. The loops start on these threads, and so are daemons if these are. */
  public void serve(ConnectionLoops loops, boolean daemon) {
    for (ServerSocketChannel socket : sockets) {
      Thread thread = new Thread(() -> accept(socket, loops), "millrace-accept-" + port);
      thread.setDaemon(daemon);
      threads.add(thread);
      thread.start();
    }
  }

  /** When it returns, the port is free and no further socket is handed over. */
  @Override
  public void close() {
    sockets.forEach(Listeners::closeOrLog);
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive()) {
        try {
          thread.join();
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private static Set<InetAddress> resolve(List<BindAddress> addresses, int port) {
    Set<InetAddress> hosts = new LinkedHashSet<>();
    for (BindAddress address : addresses) {
      try {
        InetAddress host = InetAddress.getByName(address.literalHost());
        if (address.optional()) {
          // Only a missing address is passed over. A port in use is always an error.
          open(host, 0, 1).close();
        }
        hosts.add(host);
      } catch (IOException e) {
        if (!address.optional()) {
          throw cannotListen(address.host(), port, e);
        }
      }
    }
    if (hosts.isEmpty()) {
      throw cannotListen(addresses.toString(), port, new IOException("no such address here"));
    }
    return hosts;
  }

  private static boolean covers(InetAddress wildcard, InetAddress host) {
    return wildcard.isAnyLocalAddress()
        && !wildcard.equals(host)
        && (wildcard instanceof Inet6Address || host instanceof Inet4Address);
  }

  private static ServerSocketChannel open(InetAddress host, int port, int backlog)
      throws IOException {
    ServerSocketChannel socket;
    try {
      socket =
          ServerSocketChannel.open(
              host instanceof Inet6Address
                  ? StandardProtocolFamily.INET6
                  : StandardProtocolFamily.INET);
    } catch (UnsupportedOperationException e) {
      throw new IOException(e.getMessage(), e);
    }
    try {
      return socket.bind(new InetSocketAddress(host, port), backlog);
    } catch (IOException e) {
      socket.close();
      throw e;
    }
  }

  private static UncheckedIOException cannotListen(String host, int port, IOException cause) {
    return new UncheckedIOException(
        "Cannot listen on " + host + " port " + port + ": " + cause.getMessage(), cause);
  }

  private void listen(InetAddress host, int backlog) throws IOException {
    ServerSocketChannel socket = open(host, port, backlog);
    sockets.add(socket);
    port = ((InetSocketAddress) socket.getLocalAddress()).getPort();
  }

  private void accept(ServerSocketChannel listener, ConnectionLoops loops) {
    boolean failing = false;
    while (listener.isOpen()) {
      try {
        handOver(listener.accept(), loops);
        failing = false;
      } catch (IOException | RuntimeException | VirtualMachineError e) {
        // Usually there is no file descriptor left, until some client leaves.
        if (listener.isOpen()) {
          if (!failing) {
            LoggerFactory.getLogger(Listeners.class).warn("Cannot accept a connection", e);
          }
          failing = true;
          LockSupport.parkNanos(RETRY_NANOS);
        }
      }
    }
  }

  private void handOver(SocketChannel socket, ConnectionLoops loops) {
    boolean adopted = false;
    try {
      if (isWanted(((InetSocketAddress) socket.getLocalAddress()).getAddress())) {
        loops.adopt(socket);
        adopted = true;
      }
    } catch (IOException e) {
      LoggerFactory.getLogger(Listeners.class).debug("A client left while connecting", e);
    } finally {
      if (!adopted) {
        closeOrLog(socket);
      }
    }
  }

  private boolean isWanted(InetAddress local) {
    for (InetAddress host : hosts) {
      if (host.equals(local) || (host.isAnyLocalAddress() && host.getClass() == local.getClass())) {
        return true;
      }
    }
    return false;
  }

  private static void closeOrLog(Closeable socket) {
    try {
      socket.close();
    } catch (IOException e) {
      LoggerFactory.getLogger(Listeners.class).warn("Cannot close a socket", e);
    }
  }
}
