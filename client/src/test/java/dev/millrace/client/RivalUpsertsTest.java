package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Two applications give one schedule of a sharded queue different groups, at the same time. */
class RivalUpsertsTest {
  private static final int PARTITIONS = 3;

  @Test
  void oneOfTheSchedulesStays() {
    try (Broker broker = Broker.inMemory();
        JobClient client = JobClient.on(new InProcessTransport(broker))) {
      JobQueue<String> queue = client.shardedQueue("work", String.class, PARTITIONS);
      assertThat(queue.partitions.of("ann")).isNotEqualTo(queue.partitions.of("bob"));
      Phaser rivals = new Phaser(2);

      Stream.of("ann", "bob")
          .map(
              group ->
                  CompletableFuture.runAsync(
                      () -> upsert(new Lockstep(new InProcessTransport(broker), rivals), group),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(CompletableFuture::join);

      assertThat(queue.schedules().list(0, 10).items()).hasSize(1);
    }
  }

  private static void upsert(Transport transport, String group) {
    try (JobClient client = JobClient.on(transport)) {
      client
          .shardedQueue("work", String.class)
          .schedules()
          .upsert(
              "report",
              Schedule.every(Duration.ofHours(1)),
              "",
              JobOptions.defaults().group(group));
    }
  }

  /** Sends each of its first commands only when its rival is about to send the same one. */
  private record Lockstep(Transport direct, Phaser rivals) implements Transport {
    private static final int STEPS = 2 + 2 * PARTITIONS;

    @Override
    public CompletableFuture<Response> send(Request request) {
      if (rivals.getPhase() < STEPS) {
        rivals.arriveAndAwaitAdvance();
      }
      return CompletableFuture.completedFuture(direct.call(request));
    }

    @Override
    public Line openLine() {
      return direct.openLine();
    }

    @Override
    public boolean resends() {
      return direct.resends();
    }

    @Override
    public void close() {
      rivals.arriveAndDeregister();
      direct.close();
    }
  }
}
