package dev.millrace.client.transport;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tries a URL's addresses until one answers, and learns from it whether there is one broker or a
 * cluster. Calls wait here, in order, until then.
 */
final class Discovery {
  /** The head start of each address over the next, so that the first is preferred. */
  private static final long STAGGER_MILLIS = 200;

  /** Ends when one address has answered, or each has failed once. */
  final CompletableFuture<Boolean> firstRound = new CompletableFuture<>();

  private record Waiting(Call call, Consumer<Route> action) {}

  private final Dialer dialer;
  private final ClientLoop loop;
  private final List<Address> addresses;

  // Guarded by this.
  private final Map<Address, MillraceException> failures = new HashMap<>();
  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private boolean closed;

  private volatile @Nullable Route route;

  Discovery(Dialer dialer, ClientLoop loop) {
    this.dialer = dialer;
    this.loop = loop;
    addresses = dialer.url.addresses.stream().distinct().toList();
  }

  void start() {
    for (int i = 0; i < addresses.size(); i++) {
      Address address = addresses.get(i);
      loop.after(i * STAGGER_MILLIS, () -> attempt(address, 0));
    }
  }

  /** Null until an address has answered. */
  @Nullable Route route() {
    return route;
  }

  /** Runs an action that does not wait, once there is a route, unless the call has ended. */
  void withRoute(Call call, Consumer<Route> action) {
    Route found;
    synchronized (this) {
      found = route;
      if (found == null && !closed) {
        waiting.add(new Waiting(call, action));
        return;
      }
    }
    if (found != null) {
      action.accept(found);
    } else {
      call.fail(MillraceException.closed());
    }
  }

  /** Why there is no route. A rejection says more than an address that is down. */
  synchronized MillraceException trouble() {
    return addresses.stream()
        .filter(failures::containsKey)
        .map(failures::get)
        .min(Comparator.comparing(failure -> !Dialer.isRejection(failure)))
        .orElseGet(() -> MillraceException.unreachable(addresses.get(0) + ": no reply came", null));
  }

  void tick() {
    Route found = route;
    if (found != null) {
      found.tick();
      return;
    }
    String reason = trouble().reason();
    for (Call call : waitingCalls()) {
      if (call.isOverdue()) {
        call.fail(MillraceException.unreachable(reason, null));
      }
    }
  }

  void close() {
    synchronized (this) {
      closed = true;
    }
    firstRound.complete(false);
    waitingCalls().forEach(call -> call.fail(MillraceException.closed()));
    Route found = route;
    if (found != null) {
      found.close();
    }
  }

  private synchronized List<Call> waitingCalls() {
    waiting.removeIf(each -> each.call.isDone());
    return waiting.stream().map(Waiting::call).toList();
  }

  private synchronized boolean isOver() {
    return closed || route != null;
  }

  private void attempt(Address address, int failuresSoFar) {
    if (isOver()) {
      return;
    }
    Connection connection = dialer.connect(address);
    var unused =
        connection
            .ready
            .thenCompose(this::identify)
            .whenCompleteAsync(
                (found, failure) -> {
                  if (failure != null) {
                    connection.close("the connection is closed");
                    failed(address, Dialer.translate(failure, address));
                    int count = failuresSoFar + 1;
                    loop.after(Dialer.pauseMillis(count), () -> attempt(address, count));
                  } else if (!adopt(found)) {
                    found.close();
                    connection.close("another address has answered");
                  }
                },
                loop);
  }

  private CompletableFuture<Route> identify(Connection connection) {
    return ask(connection, Watchdog.HELLO)
        .thenComposeAsync(
            hello ->
                hello.field("mode").text().equals("cluster")
                    ? ask(connection, ClusterMap.CLUSTER_NODES)
                        .<Route>thenApplyAsync(
                            nodes -> new ClusterRoute(dialer, loop, connection, nodes), loop)
                    : CompletableFuture.<Route>completedFuture(
                        new SingleRoute(dialer, loop, connection)),
            loop);
  }

  private static CompletableFuture<Response> ask(Connection connection, Request request) {
    return connection.send(new Call(request, Duration.ZERO, Duration.ZERO));
  }

  private boolean adopt(Route found) {
    synchronized (this) {
      if (isOver()) {
        return false;
      }
      // The route is made known last, so that no new call overtakes these.
      waiting.stream().filter(each -> !each.call.isDone()).forEach(e -> e.action.accept(found));
      waiting.clear();
      route = found;
    }
    firstRound.complete(true);
    return true;
  }

  private void failed(Address address, MillraceException cause) {
    synchronized (this) {
      failures.put(address, cause);
      if (failures.size() < addresses.size()) {
        return;
      }
    }
    firstRound.complete(false);
    if (Dialer.isRejection(cause)) {
      waitingCalls().forEach(call -> call.fail(cause));
    }
  }
}
