package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupSlotTest {
  @AutoClose private final Rig rig = new Rig(Rig.Way.IN_PROCESS);

  /** The clock stops short of the lease's end, so only the worker's word can free the group. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aGroupGoesOnWhenTheHandlerOfALostJobHasEnded(boolean cancels) throws Exception {
    JobQueue<String> queue = rig.client.queue("work", String.class);
    JobOptions grouped = JobOptions.defaults().group("ann");
    String slow = queue.add("slow", grouped.timeout(Duration.ofSeconds(1)));
    String next = queue.add("next", grouped);
    CompletableFuture<Job<String>> running = new CompletableFuture<>();
    CompletableFuture<String> mayEnd = new CompletableFuture<>();
    queue
        .worker(
            job -> {
              if (running.complete(job)) {
                job.complete(mayEnd.join());
              }
            })
        .concurrency(2)
        .start();
    try {
      Job<String> job = running.get();
      if (cancels) {
        queue.cancel(slow);
      } else {
        rig.clock.advance(Duration.ofSeconds(1));
      }
      Rig.until(job::isLost);
      assertThat(queue.get(next).orElseThrow().state()).isEqualTo(JobState.WAITING);
    } finally {
      mayEnd.complete("too late");
    }
    assertThat(queue.outcome(next).get().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(queue.outcome(slow).get().status())
        .isEqualTo(cancels ? JobOutcome.Status.CANCELLED : JobOutcome.Status.FAILED);
  }
}
