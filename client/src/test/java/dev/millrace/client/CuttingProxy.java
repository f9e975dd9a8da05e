package dev.millrace.client;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Relays to a local port, and cuts each connection after a seeded number of reply bytes. */
final class CuttingProxy implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Random random = new Random(7);
  private final AtomicInteger cuts = new AtomicInteger();

  CuttingProxy(int targetPort) throws IOException {
    start(
        () -> {
          while (true) {
            Socket client = listener.accept();
            Socket server = new Socket(InetAddress.getLoopbackAddress(), targetPort);
            int allowance = 100 + random.nextInt(3000);
            start(() -> relay(client, server, Integer.MAX_VALUE));
            start(() -> relay(server, client, allowance));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  int cuts() {
    return cuts.get();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdown();
  }

  /** A task ends with the exception of its closed socket. */
  private void start(Callable<?> task) {
    var unused = threads.submit(task);
  }

  private int relay(Socket from, Socket to, int allowance) throws IOException {
    try (from;
        to) {
      to.setTcpNoDelay(true);
      byte[] buffer = new byte[4096];
      for (int left = allowance, count; left > 0; left -= count) {
        count = from.getInputStream().read(buffer, 0, Math.min(buffer.length, left));
        if (count < 0) {
          return cuts.get();
        }
        to.getOutputStream().write(buffer, 0, count);
      }
      // Every other cut is a reset, as when a broker is killed with commands unread.
      to.setSoLinger(cuts.get() % 2 == 0, 0);
      return cuts.incrementAndGet();
    }
  }
}
