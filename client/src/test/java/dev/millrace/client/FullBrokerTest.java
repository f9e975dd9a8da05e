package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A broker that is really full. {@link RefusedWorkerTest} has each kind of refusal. */
class FullBrokerTest extends OnEachTransport {
  private static final List<String> JOBS = Collections.nCopies(10, "x".repeat(500));

  @Test
  void aBacklogDrainsThoughEachHandlerAddsAJob() throws Exception {
    fill();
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

  @Test
  void aRefusalThatComesThroughAnotherClientUsesNoAttempt() throws Exception {
    JobQueue<String> first = rig.client.queue("first", String.class);
    first.addAll(List.of("lettuce", "direct"));
    fill();
    String payload = "y".repeat(20_000);
    try (RedisClient lettuce = RedisClient.create(Rig.urlOf(rig.server.port()))) {
      RedisCommands<String, String> redis = lettuce.connect().sync();
      JobHandler<String> handler =
          job -> {
            if (job.payload().equals("lettuce")) {
              redis.rpush("list", payload);
            } else {
              rig.broker.callAsync("JOB.ADD", "next", payload).join();
            }
          };
      first.worker(handler).start();
      Rig.until(
          () -> first.counts().get(JobState.DELAYED) + first.counts().get(JobState.FAILED) == 2);
      assertThat(first.counts()).containsEntry(JobState.DELAYED, 2L);

      rig.broker.call("CONFIG", "SET", "maxmemory", "50mb");
      rig.clock.advance(Duration.ofSeconds(5));
      Rig.untilCount(first, JobState.COMPLETED, 2);
    }
  }

  private void fill() {
    rig.broker.call("CONFIG", "SET", "maxmemory", "2mb");
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 10_000; i++) {
                queue.addAll(JOBS);
              }
            })
        .hasMessageStartingWith("OOM");
  }
}
