package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.server.RespServer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** {@code WatchdogTest} has the times. Here, no timeout comes within the life of a test. */
class SilentNetworkTest {
  /** Both at once, since each must sit out the silence. */
  @Test
  void everyConnectionToABrokerOrAClusterIsReplaced() throws Exception {
    try (Silenced single = new Silenced("no");
        Silenced cluster = new Silenced("yes")) {
      single.assertRecovers();
      cluster.assertRecovers();
    }
  }

  /** A client with a running job, a blocked take and a listener, whose relay falls silent. */
  private static final class Silenced implements AutoCloseable {
    final Broker broker;
    final RespServer server;
    final Relay relay;
    final JobClient client;
    final JobQueue<String> queue;
    final List<String> handled = new CopyOnWriteArrayList<>();
    final BlockingQueue<JobEvent> completed = new LinkedBlockingQueue<>();

    Silenced(String clustered) throws Exception {
      broker = Broker.builder().config("cluster-enabled", clustered).build();
      server = RespServer.start(broker);
      relay = new Relay(server.port());
      client = Rig.connectWithTimeout(Rig.urlOf(relay.port()), "1h");
      queue = client.queue("work", String.class);
      Semaphore mayEnd = new Semaphore(0);
      queue.events().only(JobEvent.Type.COMPLETED).listen(completed::add);
      queue
          .worker(
              job -> {
                handled.add(job.payload());
                mayEnd.acquire();
              })
          .concurrency(2)
          .lease(Duration.ofHours(1))
          .start();
      queue.add("running");
      Rig.until(() -> mayEnd.hasQueuedThreads() && relay.accepted() >= 3);
      relay.silence();
      broker.call("JOB.ADD", "work", "taken in silence");
      mayEnd.release(100);
    }

    void assertRecovers() throws Exception {
      queue.add("added in silence");
      for (int i = 0; i < 3; i++) {
        completed.take();
      }
      assertThat(handled)
          .containsExactlyInAnyOrder("running", "taken in silence", "added in silence");
    }

    @Override
    public void close() throws IOException {
      try (broker;
          server;
          relay) {
        client.close();
      }
    }
  }
}
