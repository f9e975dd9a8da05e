package dev.millrace.client;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.server.junit.MillraceServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** The test kit drives live workers, which in each test have only just been started. */
@ParameterizedClass
@CsvSource({"true, true", "false, true", "false, false"})
class RunUntilIdleTest {
  @Parameter(0)
  boolean inProcess;

  @Parameter(1)
  boolean manualClock;

  /** Each payload that ran, with the whole hours that had passed. */
  private final List<String> runs = new CopyOnWriteArrayList<>();

  private MillraceServer redis;
  private JobClient client;
  private JobQueue<String> queue;
  private Instant start;

  @BeforeEach
  void start() {
    redis = manualClock ? MillraceServer.builder().manualClock().start() : MillraceServer.start();
    client =
        inProcess
            ? JobClient.on(new InProcessTransport(redis.broker()))
            : JobClient.connect(redis.url());
    queue = client.queue("q", String.class);
    start = redis.now();
  }

  @AfterEach
  void stop() {
    client.close();
    redis.close();
  }

  @Test
  void delaysBackoffsAndTheJobsOfHandlersRunEachAtItsTime() {
    JobQueue<String> next = client.queue("next", String.class);
    queue.add("flaky", JobOptions.defaults().attempts(3).exponentialBackoff(ofHours(2)));
    queue.add("late", JobOptions.defaults().delay(ofHours(3)));
    queue
        .worker(
            job -> {
              note(job);
              if (job.payload().equals("flaky")) {
                job.fail("again");
              } else {
                next.add("after", JobOptions.defaults().delay(ofHours(1)));
              }
            })
        .start();
    next.worker(this::note).start();

    redis.runUntilIdle();

    assertThat(runs).containsExactly("flaky 0", "flaky 2", "late 3", "after 4", "flaky 6");
    assertThat(queue.counts()).containsEntry(JobState.FAILED, 1L);
  }

  @Test
  void aScheduleTicksOnTheWayButIsNotWaitedFor() {
    queue
        .schedules()
        .upsert("s", Schedule.every(ofHours(2)).startingAt(start.plus(ofHours(2))), "tick");
    queue.add("late", JobOptions.defaults().delay(ofHours(5)));
    queue.worker(this::note).start();

    redis.runUntilIdle();
    assertThat(runs).containsExactly("tick 2", "tick 4", "late 5");

    queue.add("later", JobOptions.defaults().delay(ofDays(1)));
    redis.runFor(ofHours(3));
    assertThat(runs).containsExactly("tick 2", "tick 4", "late 5", "tick 6", "tick 8");
    assertThat(queue.counts()).containsEntry(JobState.DELAYED, 1L);
  }

  @Test
  void pausesRateLimitsAndTheLeasesOfDeadWorkersRunOut() {
    queue.add("orphan");
    redis.call("JOB.TAKE", "q", "LEASE", ofHours(9).toMillis());
    queue.admin().configure(new QueueSettings().rateLimit(1, ofHours(2)));
    queue.admin().pauseFor(ofHours(1));
    queue.addAll(List.of("a", "b"));
    queue.worker(this::note).start();

    redis.runUntilIdle();

    assertThat(runs).containsExactly("a 1", "b 3", "orphan 9");
  }

  @Test
  void aShardedQueueGoesByItsNameAndOtherQueuesAreLeftAlone() {
    JobQueue<String> wide = client.shardedQueue("wide", String.class, 3);
    IntStream.range(0, 9)
        .forEach(i -> wide.add("x", JobOptions.defaults().group("g" + i).delay(ofMinutes(i))));
    queue.add("nobody takes this");
    queue.add("nor this", JobOptions.defaults().delay(ofDays(1)));
    wide.worker(this::note).start();

    redis.runUntilIdle("wide");

    assertThat(runs).hasSize(9).containsOnly("x 0");
    assertThat(redis.enqueued("wide")).hasSize(9);
    assertThat(queue.counts()).containsEntry(JobState.DELAYED, 1L);
  }

  private void note(Job<String> job) {
    runs.add(job.payload() + " " + Duration.between(start, redis.now()).toHours());
  }
}
