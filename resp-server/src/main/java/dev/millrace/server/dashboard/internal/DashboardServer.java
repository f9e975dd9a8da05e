package dev.millrace.server.dashboard.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.server.connection.EventLoops;
import dev.millrace.server.connection.Listeners;
import dev.millrace.server.tls.Tls;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.URI;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The dashboard's listening sockets, and the threads that serve them. Any thread may call. */
public final class DashboardServer implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 256;
  private static final int WORKERS = 4;
  private static final long CLOSE_WAIT_MILLIS = 5_000;

  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final Semaphore places = new Semaphore(MAX_CONNECTIONS);
  private final AtomicLong heldBytes = new AtomicLong();
  private final RequestRouter site;
  private final Tails tails;
  private final @Nullable Tls tls;
  private final Listeners listeners;
  private final EventLoop loop;
  private final ExecutorService workers;

  private DashboardServer(Function<Tails, RequestRouter> router, Settings settings, int port) {
    tls = settings.tlsPort() == 0 ? null : new Tls(settings);
    listeners =
        Listeners.bind(settings.get(Directives.DASHBOARD_BIND), port, settings.tcpBacklog());
    loop = EventLoops.create(1, this::newThread).get(0);
    // Each connection queues one task at most. A task is rejected only while closing.
    workers =
        new ThreadPoolExecutor(
            WORKERS,
            WORKERS,
            0,
            SECONDS,
            new LinkedBlockingQueue<>(),
            this::newThread,
            (task, pool) -> task.run());
    tails = new Tails(loop, workers);
    site = router.apply(tails);
  }

  /** Serves one broker, on a free port if {@code port} is zero. */
  public static DashboardServer start(Broker broker, int port) {
    return new DashboardServer(
            tails -> new RequestRouter(broker, tails), broker.unwrap(Engine.class).settings(), port)
        .serve();
  }

  /** Serves a cluster's node. */
  public static DashboardServer start(NodeView node, Settings settings, int port) {
    return new DashboardServer(tails -> new RequestRouter(node, tails), settings, port).serve();
  }

  public int port() {
    return listeners.port();
  }

  /** Such as {@code http://127.0.0.1:8080/}. */
  public URI url() {
    InetSocketAddress first = listeners.addresses().get(0);
    String authority =
        first.getAddress().isAnyLocalAddress()
            ? "localhost:" + port()
            : NetUtil.toSocketAddressString(first);
    return URI.create((tls == null ? "http://" : "https://") + authority + "/");
  }

  /** Frees the port, and ends the connections and threads. The broker stays open. */
  @Override
  public void close() {
    listeners.close();
    loop.shutdownGracefully(0, 0, SECONDS).awaitUninterruptibly(CLOSE_WAIT_MILLIS);
    workers.shutdownNow().forEach(Runnable::run);
    try {
      for (Thread thread : threads) {
        thread.join(CLOSE_WAIT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    tails.close();
  }

  private DashboardServer serve() {
    listeners.serve(this::adopt, true);
    return this;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure closes the channel.
  private void adopt(SocketChannel socket) throws IOException {
    socket.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
    NioSocketChannel channel = new NioSocketChannel(socket);
    if (tls != null) {
      channel.pipeline().addLast(new SslHandler(tls.newEngine()));
    }
    new HttpConnection(channel, site, workers, heldBytes).install();
    if (!places.tryAcquire()) {
      throw new IOException("the dashboard has " + MAX_CONNECTIONS + " connections already");
    }
    loop.register(channel);
    channel.closeFuture().addListener(closed -> places.release());
  }

  private Thread newThread(Runnable task) {
    Thread thread = Daemons.create("millrace-dashboard", task);
    threads.add(thread);
    return thread;
  }
}
