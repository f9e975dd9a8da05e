package dev.millrace.client.transport;

import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The way to a cluster: each command goes to the leader of its key's slot. The loop owns it. */
final class ClusterRoute implements Route {
  private final Duration timeout;
  private final ClientLoop loop;
  private final ClusterMap map;
  private final Map<Integer, SlotPipeline> bySlot = new HashMap<>();
  private final Map<ClusterLine, SlotPipeline> byLine = new HashMap<>();

  /** Set under the lock, so that the loop is given no task after the one that closes. */
  private boolean closed;

  /**
   * @param nodes the answer on the first connection to {@link ClusterMap#CLUSTER_NODES}
   */
  ClusterRoute(Dialer dialer, ClientLoop loop, Connection first, Response nodes) {
    this.loop = loop;
    timeout = dialer.url.timeout;
    map = new ClusterMap(dialer, loop, first, nodes);
  }

  @Override
  public void send(Call call) {
    send(call, SlotHash.getSlot(call.request.key()));
  }

  private void send(Call call, int slot) {
    onLoop(
        call.outcome,
        () ->
            bySlot
                .computeIfAbsent(
                    slot, unused -> pipeline(slot, map::linkTo, () -> bySlot.remove(slot)))
                .add(call));
  }

  @Override
  public List<Response> callEachShard(Request request) {
    // Without a key there is no redirection, so a shard that has joined would be left out.
    CompletableFuture<Boolean> asked = new CompletableFuture<>();
    onLoop(asked, () -> refreshMap(asked));
    MillraceException.await(asked);
    CompletableFuture<List<Integer>> slots = new CompletableFuture<>();
    onLoop(slots, () -> slots.complete(map.slotOfEachShard()));
    return MillraceException.await(slots).stream()
        .map(
            slot -> {
              Call call = new Call(request, timeout, Duration.ZERO);
              send(call, slot);
              return call.outcome;
            })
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
  public Sender openLine() {
    return new ClusterLine();
  }

  @Override
  public void tick() {
    map.refreshIfAllSilent();
    pipelines().forEach(SlotPipeline::watch);
  }

  @Override
  public synchronized void close() {
    closed = true;
    loop.execute(() -> pipelines().forEach(SlotPipeline::abandon));
  }

  private SlotPipeline pipeline(
      int slot, Function<Address, NodeConnection> links, Runnable onEmpty) {
    return new SlotPipeline(slot, map, links, loop, onEmpty);
  }

  private List<SlotPipeline> pipelines() {
    return Stream.concat(bySlot.values().stream(), byLine.values().stream()).toList();
  }

  private void onLoop(CompletableFuture<?> outcome, Runnable action) {
    synchronized (this) {
      if (!closed) {
        loop.execute(action);
        return;
      }
    }
    outcome.completeExceptionally(MillraceException.closed());
  }

  /** Keeps one connection, to wherever its latest command went. */
  private final class ClusterLine implements Sender {
    private @Nullable NodeConnection link;
    private boolean hungUp;

    @Override
    public void send(Call call) {
      onLoop(call.outcome, () -> begin(call));
    }

    private void begin(Call call) {
      if (hungUp) {
        call.fail(MillraceException.closed());
        return;
      }
      SlotPipeline pipeline =
          pipeline(SlotHash.getSlot(call.request.key()), this::linkTo, () -> byLine.remove(this));
      byLine.put(this, pipeline);
      pipeline.add(call);
    }

    private NodeConnection linkTo(Address node) {
      link = map.reuseOrOpen(link, node);
      return link;
    }

    @Override
    public void close() {
      loop.execute(this::hangUp);
    }

    private void hangUp() {
      hungUp = true;
      SlotPipeline pipeline = byLine.get(this);
      if (pipeline != null) {
        pipeline.abandon();
      }
      if (link != null) {
        link.close("the connection is closed");
      }
    }
  }
}
