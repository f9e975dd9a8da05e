package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.server.RespServer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConnectionLossTest {
  @Test
  void repliesCutOffAtAnyByteDoubleAndLoseNothing() throws Exception {
    List<Integer> numbers = IntStream.range(0, 400).boxed().toList();
    List<Integer> handled = new CopyOnWriteArrayList<>();
    // The clock stands still, so no lapsed lease can hide a take that went astray.
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS);
        Relay relay = cuttingRelayTo(rig.server.port());
        JobClient client = JobClient.connect(Rig.urlOf(relay.port()))) {
      JobQueue<Integer> queue = client.queue("work", Integer.class);
      queue.worker(job -> handled.add(job.payload())).concurrency(2).maxPrefetch(8).start();
      List<String> ids = new ArrayList<>();
      for (int from = 0; from < numbers.size(); from += 20) {
        ids.addAll(queue.addAll(numbers.subList(from, from + 20)));
      }
      Rig.untilCount(queue, JobState.COMPLETED, numbers.size());

      assertThat(relay.cuts()).isGreaterThan(10);
      assertThat(ids).hasSameSizeAs(numbers).doesNotHaveDuplicates();
      assertThat(handled).containsExactlyInAnyOrderElementsOf(numbers);
    }
  }

  @Test
  void workersAndListenersOutlastARestart(@TempDir Path data) throws Exception {
    BlockingQueue<JobEvent> completed = new LinkedBlockingQueue<>();
    Broker broker = Broker.open(data);
    RespServer server = RespServer.start(broker);
    int port = server.port();
    try (JobClient client = JobClient.connect(Rig.urlOf(port))) {
      JobQueue<String> queue = client.queue("work", String.class);
      queue.events().only(JobEvent.Type.COMPLETED).listen(completed::add);
      queue.worker(job -> {}).start();
      assertThat(queue.add("before")).isEqualTo(completed.take().jobId());

      server.close();
      broker.close();
      CompletableFuture<String> addedWhileDown = queue.addAsync("during", JobOptions.defaults());
      broker = Broker.open(data);
      server = RespServer.start(broker, port);

      assertThat(completed.take().jobId()).isEqualTo(addedWhileDown.join());
    } finally {
      server.close();
      broker.close();
    }
  }

  @Test
  void aFailedConnectionNamesItsCauseAndNoPassword() {
    int port;
    try (Broker broker = Broker.builder().config("requirepass", "right").build();
        RespServer server = RespServer.start(broker)) {
      port = server.port();
      JobClient.connect("redis://:right@127.0.0.1:" + port).close();
      assertThatThrownBy(() -> JobClient.connect("redis://:secret@127.0.0.1:" + port))
          .hasMessageStartingWith("WRONGPASS")
          .hasMessageNotContaining("secret");
    }
    assertThatThrownBy(() -> JobClient.connect(Rig.urlOf(port)).requireConnected())
        .hasMessageStartingWith("UNREACHABLE 127.0.0.1:" + port);
    assertThatThrownBy(() -> JobClient.connect("redis://:sec ret@127.0.0.1"))
        .hasMessageContaining("not of the form")
        .hasMessageNotContaining("sec ret");
  }

  private static Relay cuttingRelayTo(int port) throws IOException {
    Random random = new Random(7);
    Relay relay = new Relay(port);
    relay.cutAfter(() -> 100 + random.nextInt(3000));
    return relay;
  }
}
