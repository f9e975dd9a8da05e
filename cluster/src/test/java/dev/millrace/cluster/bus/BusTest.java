package dev.millrace.cluster.bus;

import static dev.millrace.server.TestServer.await;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.server.connection.GatedJournal;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Two nodes, near and far. */
class BusTest {
  private final Bus near = new Bus(new OtherNode(() -> this.far));
  private final Bus far = new Bus(new OtherNode(() -> this.near));
  private final List<Broker> brokers = new ArrayList<>();
  private volatile Function<Supplier<CompletableFuture<?>>, CompletableFuture<?>> network =
      Supplier::get;

  private final class OtherNode implements Peers {
    private final Supplier<Bus> bus;

    OtherNode(Supplier<Bus> bus) {
      this.bus = bus;
    }

    @Override
    public Set<String> all() {
      return Set.of("other");
    }

    @Override
    public Set<String> hosting(String shard) {
      return all();
    }

    @Override
    public CompletableFuture<?> send(String node, byte[] request) {
      assertThat(request.length).isLessThan(1_100_000);
      return network.apply(() -> bus.get().receive(request));
    }
  }

  @AfterEach
  void close() {
    near.close();
    far.close();
    brokers.forEach(Broker::close);
  }

  @Test
  void everyReplicaGetsEachMessageOnceAndInOrderThoughRequestsAndAnswersAreLost() {
    Broker origin = replica(near, "one");
    List<List<String>> inboxes =
        List.of(
            listen(origin),
            listen(replica(near, "two")),
            listen(replica(far, "one")),
            listen(replica(far, "two")));
    AtomicInteger requests = new AtomicInteger();
    network =
        delivery ->
            switch (requests.incrementAndGet() % 3) {
              case 1 -> delivery.get().thenCompose(done -> failedFuture(new IOException()));
              case 2 -> failedFuture(new IOException());
              default -> delivery.get();
            };
    List<String> messages =
        IntStream.range(0, 2000).mapToObj(i -> i == 700 ? "x".repeat(2_500_000) : "m" + i).toList();

    messages.forEach(message -> origin.publish("news", message));

    for (List<String> inbox : inboxes) {
      await(() -> inbox.contains("m1999"));
      assertThat(inbox.equals(messages)).isTrue();
    }
  }

  @Test
  void shardChannelsAndKeyspaceEventsGoNoFurtherThanTheyShould() {
    Broker origin = replica(near, "one", Broker.builder().config("notify-keyspace-events", "KEA"));
    Map<Boolean, List<List<String>>> bySameShard =
        Map.of(
            true, List.of(listen(replica(far, "one"))),
            false, List.of(listen(replica(near, "two")), listen(replica(far, "two"))));

    origin.set("key", "value");
    origin.call("SPUBLISH", "news", "local");
    origin.publish("news", "end");

    bySameShard.forEach(
        (same, inboxes) -> {
          for (List<String> inbox : inboxes) {
            await(() -> inbox.size() >= (same ? 2 : 1));
            assertThat(inbox)
                .containsExactlyInAnyOrderElementsOf(
                    same ? List.of("local", "end") : List.of("end"));
          }
        });
  }

  @Test
  void aMessageLeavesOnlyIfItsWriteIsCommitted() {
    GatedJournal journal = new GatedJournal();
    Broker origin =
        replica(
            near,
            "one",
            Broker.builder().customize(EngineAssembly.class, parts -> parts.journal(journal)));
    Broker neighbour = replica(near, "two");
    List<String> inbox = listen(replica(far, "one"));
    String script = "redis.call('PUBLISH', 'news', ARGV[1]) redis.call('SET', 'k', 1)";
    CompletableFuture<Reply> lost = origin.callAsync("EVAL", script, 0, "lost");
    CompletableFuture<Reply> kept = origin.callAsync("EVAL", script, 0, "kept");

    neighbour.publish("news", "overtakes");
    await(() -> !inbox.isEmpty());
    journal.settle(1, Durability.LOST);
    journal.settle(2, Durability.DURABLE);

    await(() -> inbox.size() > 1 && lost.isDone() && kept.isDone());
    assertThat(inbox).containsExactly("overtakes", "kept");
  }

  @Test
  void aSlowNodeHoldsPublishersBack() {
    Broker origin = replica(near, "one");
    List<String> inbox = listen(replica(far, "one"));
    CompletableFuture<Void> recovery = new CompletableFuture<>();
    network = delivery -> recovery.thenCompose(done -> delivery.get());
    BrokerConnection publisher = origin.connect();
    publisher.publish("news", "x".repeat(6 << 20));
    await(near::isBehind);

    CompletableFuture<Reply> held = publisher.callAsync("PUBLISH", "news", "next");
    assertThat(origin.call("INFO", "clients").asString()).contains("blocked_clients:1");
    recovery.complete(null);

    await(() -> held.isDone() && inbox.size() == 2);
    assertThat(near.droppedMessages()).isZero();
  }

  @Test
  void aDeadNodeCostsBoundedMemoryAndGetsWholeMessagesWhenItIsBack() {
    Broker origin = replica(near, "one");
    List<String> inbox = listen(replica(far, "one"));
    network = delivery -> failedFuture(new IOException());
    String large = "x".repeat(3 << 20);

    for (int i = 0; i < 14; i++) {
      origin.publish("news", large);
    }
    await(() -> near.droppedMessages() > 0);
    network = Supplier::get;
    origin.publish("news", "end");

    await(() -> inbox.contains("end"));
    assertThat(inbox.size() - 1 + near.droppedMessages()).isEqualTo(14);
    assertThat(inbox.subList(0, inbox.size() - 1).stream().allMatch(large::equals)).isTrue();
  }

  private Broker replica(Bus bus, String shard) {
    return replica(bus, shard, Broker.builder());
  }

  private Broker replica(Bus bus, String shard, BrokerBuilder builder) {
    Broker broker = builder.build();
    brokers.add(broker);
    bus.attach(shard, broker.unwrap(Engine.class));
    return broker;
  }

  /** Hears every channel, and the shard channel {@code news}. */
  private static List<String> listen(Broker broker) {
    List<String> inbox = Collections.synchronizedList(new ArrayList<>());
    broker.psubscribe(message -> inbox.add(message.text()), "*");
    broker.ssubscribe(message -> inbox.add(message.text()), "news");
    return inbox;
  }
}
