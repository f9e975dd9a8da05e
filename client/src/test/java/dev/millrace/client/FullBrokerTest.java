package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A broker that is really full. {@link RefusedWorkerTest} has each kind of refusal. */
class FullBrokerTest extends OnEachTransport {
  private static final List<String> JOBS = Collections.nCopies(10, "x".repeat(500));

  @Test
  void aBacklogDrainsThoughEachHandlerAddsAJob() throws Exception {
    rig.broker.call("CONFIG", "SET", "maxmemory", "2mb");
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 10_000; i++) {
                queue.addAll(JOBS);
              }
            })
        .hasMessageStartingWith("OOM");
    long backlog = queue.counts().get(JobState.WAITING);
    JobQueue<String> next = rig.client.queue("next", String.class);

    assertThatThrownBy(() -> next.add("y".repeat(20_000))).hasMessageStartingWith("OOM");
    AtomicBoolean first = new AtomicBoolean(true);
    queue
        .worker(job -> next.add(first.getAndSet(false) ? "y".repeat(20_000) : "tiny"))
        .concurrency(4)
        .start();
    Rig.until(() -> next.counts().get(JobState.WAITING) >= backlog);
    Rig.untilCount(queue, JobState.ACTIVE, 0);
    assertThat(queue.counts())
        .containsEntry(JobState.WAITING, 0L)
        .containsEntry(JobState.FAILED, 0L);
    assertThat(next.counts()).containsEntry(JobState.WAITING, backlog);
  }
}
