package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Reaches a broker, or a cluster by any of its nodes, through Lettuce. A connection that is lost or
 * silent is made anew, and its unanswered commands are sent again until they time out.
 */
public final class NetworkTransport implements Transport {
  /** How long the constructor waits to hear whether the broker takes the credentials. */
  private static final Duration FIRST_WAIT = Duration.ofSeconds(5);

  private final Duration timeout;
  private final ClientLoop loop = new ClientLoop();
  private final Dialer dialer;
  private final Discovery discovery;
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Counted by the loop, so that a JVM that is slow to start uses up none of the first wait. */
  private long ticks;

  private final CompletableFuture<Boolean> firstWaitOver = new CompletableFuture<>();

  /**
   * Connects to {@code redis://[[user]:password@]host[:port][,host[:port]...][/database]
   * [?timeout=60s]}, or to {@code rediss://} for TLS. If the broker is down, it goes on trying in
   * the background, and calls wait for it.
   *
   * @throws IllegalArgumentException if the URL is malformed
   * @throws MillraceException if the broker is up, and refuses the credentials or the TLS handshake
   */
  public NetworkTransport(String url) {
    BrokerUrl parsed = BrokerUrl.parse(url);
    timeout = parsed.timeout;
    dialer = new Dialer(parsed, loop);
    discovery = new Discovery(dialer, loop);
    discovery.start();
    loop.every(Watchdog.TICK.toMillis(), this::tick);
    try {
      MillraceException.await(CompletableFuture.anyOf(discovery.firstRound, firstWaitOver));
      if (discovery.route() == null) {
        MillraceException trouble = discovery.trouble();
        if (Dialer.isRejection(trouble)) {
          throw trouble.here();
        }
        LoggerFactory.getLogger(NetworkTransport.class)
            .warn("Cannot reach the broker yet; trying again: {}", trouble.reason());
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    Call call = new Call(request, timeout, Duration.ZERO);
    Route route = discovery.route();
    if (route != null) {
      route.send(call);
    } else {
      discovery.withRoute(call, found -> found.send(call));
    }
    return call.outcome;
  }

  @Override
  public List<Response> callEachShard(Request request) {
    Call wait = new Call(request, timeout, Duration.ZERO);
    CompletableFuture<Route> route = new CompletableFuture<>();
    discovery.withRoute(wait, route::complete);
    MillraceException.await(CompletableFuture.anyOf(route, wait.outcome));
    return route.join().callEachShard(request);
  }

  @Override
  public Line openLine() {
    return new NetworkLine();
  }

  @Override
  public boolean resends() {
    return true;
  }

  @Override
  public boolean isConnected() {
    return !closed.get() && discovery.route() != null && dialer.watchdog.isAnyAnswering();
  }

  @Override
  public void requireConnected() {
    MillraceException.await(
        discovery.firstRound.copy().completeOnTimeout(false, timeout.toMillis(), MILLISECONDS));
    if (discovery.route() == null) {
      throw discovery.trouble().here();
    }
  }

  @Override
  public boolean isOwnThread() {
    return loop.isCurrentThread() || dialer.isIoThread();
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      discovery.close();
      loop.stopAfter(dialer.watchdog::closeAll);
      dialer.close();
    }
  }

  private void tick() {
    if (++ticks == FIRST_WAIT.dividedBy(Watchdog.TICK)) {
      firstWaitOver.complete(true);
    }
    dialer.watchdog.tick();
    discovery.tick();
  }

  /** Connects on first use, and again after a call that may still be blocking the connection. */
  private final class NetworkLine implements Line {
    // Guarded by this.
    private @Nullable Sender sender;
    private @Nullable Call current;
    private boolean hungUp;

    @Override
    public Response call(Request request) {
      Call call = new Call(request, timeout, MAX_BLOCK);
      synchronized (this) {
        if (hungUp) {
          throw MillraceException.closed();
        }
        current = call;
      }
      discovery.withRoute(call, route -> send(route, call));
      try {
        return MillraceException.await(call.outcome);
      } catch (MillraceException e) {
        if (e.isUnreachable()) {
          disconnect();
        }
        throw e;
      }
    }

    private synchronized void send(Route route, Call call) {
      if (!call.isDone()) {
        if (sender == null) {
          sender = route.openLine();
        }
        sender.send(call);
      }
    }

    @Override
    public synchronized void close() {
      hungUp = true;
      disconnect();
    }

    private synchronized void disconnect() {
      if (current != null) {
        current.fail(MillraceException.closed());
      }
      if (sender != null) {
        sender.close();
        sender = null;
      }
    }
  }
}
