package dev.millrace.client;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;

/** Relays to a local port, and plays the network's tricks on demand. */
public final class Relay implements AutoCloseable {
  private static final int UNLIMITED = 1 << 30;

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private final Semaphore replyBytes = new Semaphore(UNLIMITED);
  private final AtomicInteger cuts = new AtomicInteger();
  private volatile IntSupplier bytesBeforeCut = () -> UNLIMITED;
  private volatile int targetPort;
  private volatile int accepted;
  private volatile int silenced;

  /** With port 0, it hangs up on everyone, as if the broker were down. */
  public Relay(int targetPort) throws IOException {
    this.targetPort = targetPort;
    start(
        () -> {
          while (true) {
            Socket client = listener.accept();
            sockets.add(client);
            int number = accepted + 1;
            accepted = number;
            start(() -> serve(client, number));
          }
        });
  }

  public int port() {
    return listener.getLocalPort();
  }

  void leadTo(int port) {
    targetPort = port;
  }

  int accepted() {
    return accepted;
  }

  /** The open connections stay open, and swallow all bytes. New ones work. */
  public void silence() {
    silenced = accepted;
  }

  /** Holds replies back, but for those bytes that {@link #letThrough} allows. */
  public void holdReplies() {
    replyBytes.drainPermits();
  }

  public void letThrough(int bytes) {
    replyBytes.release(bytes);
  }

  /** Cuts each new connection once it has brought so many bytes of replies. */
  void cutAfter(IntSupplier bytes) {
    bytesBeforeCut = bytes;
  }

  int cuts() {
    return cuts.get();
  }

  void hangUp() throws IOException {
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    hangUp();
    threads.shutdownNow();
  }

  /** A task ends with the exception of its closed socket. */
  private void start(Callable<?> task) {
    var unused = threads.submit(task);
  }

  private int serve(Socket client, int number) throws Exception {
    int port = targetPort;
    if (port == 0) {
      client.close();
      return number;
    }
    Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
    sockets.add(server);
    start(() -> copy(server, client, number, replyBytes, bytesBeforeCut.getAsInt()));
    return copy(client, server, number, new Semaphore(UNLIMITED), UNLIMITED);
  }

  private int copy(Socket from, Socket to, int number, Semaphore allowance, int limit)
      throws Exception {
    try (from) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[8192];
      for (int left = limit, count; left > 0; left -= count) {
        count = from.getInputStream().read(buffer, 0, Math.min(buffer.length, left));
        if (count < 0) {
          return number;
        }
        for (int at = 0, step; at < count && number > silenced; at += step) {
          step = allowance.tryAcquire(count - at) ? count - at : acquireOne(allowance);
          to.getOutputStream().write(buffer, at, step);
        }
      }
      // Every other cut is a reset, as when a broker is killed with commands unread.
      to.setSoLinger(cuts.getAndIncrement() % 2 == 0, 0);
      return number;
    } finally {
      if (number > silenced) {
        to.close();
      }
    }
  }

  private static int acquireOne(Semaphore allowance) throws InterruptedException {
    allowance.acquire();
    return 1;
  }
}
