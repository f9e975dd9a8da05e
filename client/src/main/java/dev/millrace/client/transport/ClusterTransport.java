package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The way to a cluster: each command goes to the leader of its key's slot. One thread, the loop,
 * owns all state, and never waits.
 */
final class ClusterTransport implements Transport {
  private static final long WATCH_MILLIS = 200;
  private static final long CLOSE_MILLIS = 2000;

  private final Duration timeout;
  private final ScheduledThreadPoolExecutor loop;
  private final ClusterMap map;
  private final Map<Integer, Convoy> bySlot = new HashMap<>();
  private final Map<ClusterLine, Convoy> byLine = new HashMap<>();
  private boolean watching;
  private boolean closed;

  /**
   * @param nodes the answer of the dialer's node to {@link ClusterMap#QUESTION}
   */
  ClusterTransport(Dialer dialer, Response nodes) {
    dialer.leaveResendingToCaller();
    timeout = dialer.uri.getTimeout();
    loop =
        new ScheduledThreadPoolExecutor(
            1,
            body -> {
              Thread thread = new Thread(body, "millrace-cluster-client");
              thread.setDaemon(true);
              return thread;
            });
    loop.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    map = new ClusterMap(dialer, loop, nodes);
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    return send(request, SlotHash.getSlot(request.key()));
  }

  private CompletableFuture<Response> send(Request request, int slot) {
    return onLoop(
        outcome ->
            bySlot
                .computeIfAbsent(
                    slot, unused -> convoy(slot, map::linkTo, () -> bySlot.remove(slot)))
                .add(new Convoy.Call(request, outcome, deadlineAfter(timeout))));
  }

  @Override
  public List<Response> callEachShard(Request request) {
    // Without a key there is no redirection, so a shard that has joined would be left out.
    MillraceException.await(onLoop(this::refreshMap));
    CompletableFuture<List<Integer>> slots =
        onLoop(outcome -> outcome.complete(map.slotOfEachShard()));
    return MillraceException.await(slots).stream()
        .map(slot -> send(request, slot))
        .toList()
        .stream()
        .map(MillraceException::await)
        .toList();
  }

  /** Without an answer, the map serves as it is. */
  private void refreshMap(CompletableFuture<Boolean> answered) {
    var unused = map.askNextNode().handle((nothing, failure) -> answered.complete(failure == null));
  }

  @Override
  public Line openLine() {
    return new ClusterLine();
  }

  @Override
  public boolean resends() {
    return true;
  }

  @Override
  public void close() {
    var unused =
        onLoop(
            outcome -> {
              closed = true;
              convoys().forEach(Convoy::abandon);
              loop.shutdown();
            });
    try {
      // Lettuce warns if the loop closes a connection while it shuts down.
      boolean unusedEnded = loop.awaitTermination(CLOSE_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Convoy convoy(int slot, Function<Address, Link> links, Runnable onEmpty) {
    keepWatching();
    return new Convoy(slot, map, links, loop, onEmpty);
  }

  private List<Convoy> convoys() {
    return Stream.concat(bySlot.values().stream(), byLine.values().stream()).toList();
  }

  private void keepWatching() {
    if (!watching) {
      watching = true;
      var unused = loop.schedule(this::watch, WATCH_MILLIS, MILLISECONDS);
    }
  }

  private void watch() {
    watching = false;
    List<Convoy> convoys = convoys();
    if (!convoys.isEmpty()) {
      keepWatching();
    }
    convoys.forEach(Convoy::watch);
  }

  private <V> CompletableFuture<V> onLoop(Consumer<CompletableFuture<V>> action) {
    CompletableFuture<V> outcome = new CompletableFuture<>();
    try {
      loop.execute(
          () -> {
            if (closed) {
              outcome.completeExceptionally(MillraceException.closed());
            } else {
              action.accept(outcome);
            }
          });
    } catch (RejectedExecutionException e) {
      outcome.completeExceptionally(MillraceException.closed());
    }
    return outcome;
  }

  private static long deadlineAfter(Duration time) {
    return System.nanoTime() + time.toNanos();
  }

  /** Keeps one connection, to wherever its latest command went. */
  private final class ClusterLine implements Line {
    private @Nullable Link link;
    private boolean hungUp;

    @Override
    public Response call(Request request) {
      return MillraceException.await(onLoop(outcome -> begin(request, outcome)));
    }

    private void begin(Request request, CompletableFuture<Response> outcome) {
      if (hungUp) {
        outcome.completeExceptionally(MillraceException.closed());
        return;
      }
      // An interrupted caller leaves its command behind.
      if (byLine.containsKey(this)) {
        disconnect();
      }
      Convoy convoy =
          convoy(SlotHash.getSlot(request.key()), this::linkTo, () -> byLine.remove(this));
      byLine.put(this, convoy);
      convoy.add(new Convoy.Call(request, outcome, deadlineAfter(timeout.plus(MAX_BLOCK))));
    }

    private Link linkTo(Address node) {
      link = map.reuseOrOpen(link, node);
      return link;
    }

    @Override
    public void close() {
      var unused =
          onLoop(
              outcome -> {
                hungUp = true;
                disconnect();
              });
    }

    private void disconnect() {
      Convoy convoy = byLine.get(this);
      if (convoy != null) {
        convoy.abandon();
      }
      if (link != null) {
        link.close("the connection is closed");
      }
    }
  }
}
