package dev.millrace.server.connection;

import dev.millrace.broker.internal.config.BindAddress;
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

/**
 * The listening sockets of one TCP port.
 *
 * <p>Java's IPv6 wildcard always takes IPv4 too. If it is among the addresses it is the only one
 * bound, and connections to IPv4 addresses that were not asked for are dropped.
 */
public final class Listeners implements AutoCloseable {

  private final Set<InetAddress> hosts;
  private final List<Acceptor> acceptors = new ArrayList<>();
  private int port;

  /** Takes over accepted sockets. If it throws, the socket is closed. */
  @FunctionalInterface
  public interface Adopter {
    void adopt(SocketChannel socket) throws IOException;
  }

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

  public void serve(ConnectionLoops loops, SocketKind kind, boolean daemon) {
    Adopter adopter = socket -> loops.adopt(socket, kind);
    acceptors.forEach(acceptor -> acceptor.serve(adopter, daemon, loops.vitals::guard));
  }

  public void serve(Adopter adopter, boolean daemon) {
    acceptors.forEach(acceptor -> acceptor.serve(adopter, daemon, work -> work));
  }

  /** When it returns, the port is free and no further socket is handed over. */
  @Override
  public void close() {
    acceptors.forEach(Acceptor::close);
  }

  private static Set<InetAddress> resolve(List<BindAddress> addresses, int port) {
    Set<InetAddress> hosts = new LinkedHashSet<>();
    for (BindAddress address : addresses) {
      try {
        InetAddress host = InetAddress.getByName(address.literalHost());
        if (address.optional()) {
          // Only an address that this machine lacks is skipped. A port in use is always an error.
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
    port = ((InetSocketAddress) socket.getLocalAddress()).getPort();
    acceptors.add(
        new Acceptor(
            socket,
            Integer.toString(port),
            local -> isWanted(((InetSocketAddress) local).getAddress())));
  }

  private boolean isWanted(InetAddress local) {
    for (InetAddress host : hosts) {
      if (host.equals(local) || (host.isAnyLocalAddress() && host.getClass() == local.getClass())) {
        return true;
      }
    }
    return false;
  }
}
