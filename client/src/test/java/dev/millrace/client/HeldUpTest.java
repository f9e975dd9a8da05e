package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.ForwardingTransport;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

/** What the client does while one of its threads is held up. */
class HeldUpTest {
  @Test
  void aLateEventOfAnEarlierRunEndsNoWait() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS);
        JobClient client = JobClient.on(lateLines(new InProcessTransport(rig.broker), gate))) {
      JobQueue<String> queue = client.queue("work", String.class);
      String id = queue.add("again");
      CompletableFuture<JobOutcome> first = queue.outcome(id);
      queue.cancel(id);
      queue.retry(id);
      CompletableFuture<JobOutcome> second = queue.outcome(id);
      gate.complete(null);

      assertThat(first.join().error()).contains("cancelled");
      queue.worker(job -> {}).start();
      assertThat(second.join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    }
  }

  @Test
  void aStageOfAnOutcomeMayAwaitAnotherJob() {
    try (Rig rig = new Rig(Rig.Way.NETWORK)) {
      JobQueue<String> queue = rig.client.queue("work", String.class);
      CompletableFuture<JobOutcome> next =
          queue
              .outcome(queue.add("first"))
              .thenApply(done -> queue.outcome(queue.add("next")).join());
      queue.worker(job -> job.complete(job.payload())).start();
      assertThat(next.join().result(String.class)).contains("next");
    }
  }

  @Test
  void aSmallRunningBatchLeavesOtherJobsAlone() throws Exception {
    CountDownLatch started = new CountDownLatch(1);
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS)) {
      JobQueue<String> queue = rig.client.queue("work", String.class);
      queue.add("endless");
      Worker<String> worker =
          queue
              .batchWorker(
                  10,
                  jobs -> {
                    started.countDown();
                    new CountDownLatch(1).await();
                  })
              .shutdownGrace(Duration.ZERO)
              .start();
      started.await();
      String other = queue.addAll(Collections.nCopies(3, "other")).get(0);
      worker.close();
      assertThat(queue.get(other).orElseThrow().holder()).isEmpty();
    }
  }

  /** Holds blocking commands back until the gate opens. */
  private static Transport lateLines(Transport inner, CompletableFuture<Void> gate) {
    return new ForwardingTransport(inner) {
      @Override
      protected void beforeBlockingCall(Request request) {
        gate.join();
      }
    };
  }
}
