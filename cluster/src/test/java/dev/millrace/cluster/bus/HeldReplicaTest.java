package dev.millrace.cluster.bus;

import static dev.millrace.server.TestServer.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** One of a node's replicas holds its engine, as it does while it reloads its data. */
class HeldReplicaTest {
  private static final class NoPeers implements Peers {
    @Override
    public Set<String> all() {
      return Set.of();
    }

    @Override
    public Set<String> hosting(String shard) {
      return Set.of();
    }

    @Override
    public CompletableFuture<?> send(String node, byte[] request) {
      throw new AssertionError(node);
    }
  }

  @Test
  void theOthersGetEveryMessageAndItGetsAsManyAsMayWait() {
    try (Broker origin = Broker.inMemory();
        Broker held = Broker.inMemory();
        Broker other = Broker.inMemory();
        Bus bus = new Bus(new NoPeers())) {
      bus.attach("one", origin.unwrap(Engine.class));
      bus.attach("two", held.unwrap(Engine.class));
      bus.attach("three", other.unwrap(Engine.class));
      List<Integer> late = listen(held);
      List<Integer> prompt = listen(other);
      int large = 3 << 20;

      held.unwrap(Engine.class)
          .run(
              () -> {
                for (int i = 0; i < 8; i++) {
                  origin.publish("news", "x".repeat(large + i));
                  int sent = i + 1;
                  await(() -> prompt.size() == sent);
                }
                await(() -> bus.droppedMessages() == 2);
              });

      await(() -> late.size() == 6);
      assertThat(late).isEqualTo(prompt.subList(0, 6));
    }
  }

  /** Collects the lengths of the messages. */
  private static List<Integer> listen(Broker broker) {
    List<Integer> lengths = new CopyOnWriteArrayList<>();
    broker.subscribe(message -> lengths.add(message.text().length()), "news");
    return lengths;
  }
}
