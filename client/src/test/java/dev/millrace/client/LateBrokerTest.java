package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.client.transport.MillraceException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** An application that starts before its broker. */
@ParameterizedClass
@EnumSource(
    names = {"NETWORK", "CLUSTER_OF_ONE"},
    value = Rig.Way.class)
class LateBrokerTest {
  @Parameter Rig.Way way;
  private Rig rig;
  private Relay relay;
  private String url;

  @BeforeEach
  void open() throws IOException {
    rig = new Rig(way);
    relay = new Relay(0);
    url = Rig.urlOf(relay.port());
  }

  @AfterEach
  void close() throws IOException {
    relay.close();
    rig.close();
  }

  @Test
  void whatWasBegunEarlyGoesOnInOrder() throws Exception {
    BlockingQueue<JobEvent> added = new LinkedBlockingQueue<>();
    BlockingQueue<Integer> handled = new LinkedBlockingQueue<>();
    rig.client.queue("work", Integer.class).add(-1);
    try (JobClient client = JobClient.connect(url)) {
      JobQueue<Integer> queue = client.queue("work", Integer.class);
      queue.worker(job -> handled.add(job.payload())).maxPrefetch(0).start();
      QueueEvents events = queue.events().only(JobEvent.Type.ADDED).listen(added::add);
      List<CompletableFuture<String>> adds =
          IntStream.range(0, 20).mapToObj(n -> queue.addAsync(n, JobOptions.defaults())).toList();
      assertThat(client.isConnected()).isFalse();
      assertThat(events.position()).isEqualTo("$");

      relay.leadTo(rig.server.port());
      assertThat(handled.take()).isEqualTo(-1);
      for (int n = 0; n < adds.size(); n++) {
        assertThat(handled.take()).isEqualTo(n);
        assertThat(added.take().jobId()).isEqualTo(adds.get(n).join());
      }
    }
  }

  @Test
  void aShardedQueueLearnsItsPartitionsLater() throws Exception {
    BlockingQueue<JobEvent> added = new LinkedBlockingQueue<>();
    BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
    rig.client.shardedQueue("other", String.class, 2);
    try (JobClient client = JobClient.connect(url)) {
      JobQueue<String> queue = client.shardedQueue("work", String.class, 4);
      client.shardedQueue("work", String.class).worker(job -> job.complete("done")).start();
      client.shardedQueue("other", String.class, 3).worker(job -> {}).onError(errors::add).start();
      queue.events().only(JobEvent.Type.ADDED).listen(added::add);

      relay.leadTo(rig.server.port());
      String id = queue.add("x");
      assertThat(queue.keys()).hasSize(4);
      assertThat(queue.outcome(id).join().result(String.class)).contains("done");
      assertThat(added.take().jobId()).isEqualTo(id);
      assertThat(errors.take()).hasMessageContaining("has 2 partitions, not 3");
    }
  }

  @Test
  void asynchronousAddsToAShardedQueueDoNotWaitAndKeepTheirOrder() throws Exception {
    JobOptions grouped = JobOptions.defaults().group("ann");
    try (JobClient client = JobClient.connect(url + "?timeout=1h")) {
      JobQueue<Integer> queue = client.shardedQueue("work", Integer.class, 4);
      List<CompletableFuture<String>> adds =
          IntStream.range(0, 200).mapToObj(n -> queue.addAsync(n, grouped)).toList();
      CompletableFuture<AddResult> astray =
          client.shardedQueue("missing", Integer.class).tryAddAsync(0, grouped);
      assertThat(adds).noneMatch(CompletableFuture::isDone);

      relay.leadTo(rig.server.port());
      queue.add(200, grouped);
      BlockingQueue<Integer> handled = new LinkedBlockingQueue<>();
      queue.worker(job -> handled.add(job.payload())).start();
      for (int n = 0; n <= 200; n++) {
        assertThat(handled.take()).isEqualTo(n);
      }
      assertThat(adds.stream().map(CompletableFuture::join)).doesNotHaveDuplicates();
      assertThatThrownBy(astray::join).hasMessageContaining("there is no sharded queue missing");
    }
  }

  @Test
  void itTellsWhetherItIsConnectedThoughItSendsNothing() throws Exception {
    JobClient client = JobClient.connect(url);
    for (int i = 0; i < 2; i++) {
      relay.leadTo(rig.server.port());
      Rig.until(client::isConnected);
      relay.leadTo(0);
      relay.hangUp();
      Rig.until(() -> !client.isConnected());
    }
    client.close();
    rig.client.close();
    assertThat(rig.client.isConnected()).isFalse();
  }

  @Test
  void anyOfSeveralAddressesWillDo() {
    try (JobClient client = JobClient.connect(url + ",127.0.0.1:" + rig.server.port())) {
      client.requireConnected().queue("work", String.class).add("x");
      assertThat(client.queueNames()).containsExactly("work");
    }
  }

  @Test
  void aWrongPasswordShowsOnceTheBrokerIsUp() throws Exception {
    rig.broker.call("CONFIG", "SET", "requirepass", "right");
    try (JobClient client = JobClient.connect(url.replace("//", "//:secret@") + "?timeout=1h")) {
      relay.leadTo(rig.server.port());
      assertThatThrownBy(() -> client.queue("work", String.class).add("x"))
          .hasMessageStartingWith("WRONGPASS")
          .hasMessageNotContaining("secret");

      rig.broker.call("CONFIG", "SET", "requirepass", "secret");
      Rig.until(client::isConnected);
    }
  }

  @Test
  void aCallEndsAtItsTimeoutOrWithItsClient() {
    try (JobClient client = JobClient.connect(url + "?timeout=50ms")) {
      assertThatThrownBy(client::queueNames)
          .hasMessageStartingWith("UNREACHABLE 127.0.0.1:" + relay.port());
    }
    JobClient client = JobClient.connect(url + "?timeout=1h");
    client.queue("work", String.class).worker(job -> {}).start();
    client.queue("work", String.class).events().listen(event -> {});
    client.shardedQueue("many", String.class, 2).worker(job -> {}).start();
    client.shardedQueue("many", String.class, 2).events().listen(event -> {});
    CompletableFuture<String> add =
        client.queue("work", String.class).addAsync("x", JobOptions.defaults());
    CompletableFuture<String> shardedAdd =
        client.shardedQueue("many", String.class, 2).addAsync("x", JobOptions.defaults());
    client.close();
    assertThat(catchThrowable(add::join)).hasCauseInstanceOf(MillraceException.class);
    assertThat(catchThrowable(shardedAdd::join)).hasCauseInstanceOf(MillraceException.class);
  }
}
