package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.server.junit.MillraceServer;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;

/** A live worker on the test kit, whose handler waits until the test lets it end. */
@ParameterizedClass
@CsvSource({"true, true", "true, false", "false, true", "false, false"})
class TestKitTest {
  @Parameter(0)
  boolean inProcess;

  @Parameter(1)
  boolean manualClock;

  private final BlockingQueue<Job<String>> begun = new LinkedBlockingQueue<>();
  private final Semaphore mayEnd = new Semaphore(0);
  private MillraceServer redis;
  private JobClient client;
  private JobQueue<String> queue;

  @BeforeEach
  void start() {
    redis = manualClock ? MillraceServer.builder().manualClock().start() : MillraceServer.start();
    client =
        inProcess
            ? JobClient.on(new InProcessTransport(redis.broker()))
            : JobClient.connect(redis.url());
    queue = client.queue("q", String.class);
    queue
        .worker(
            job -> {
              begun.add(job);
              mayEnd.acquire();
            })
        .start();
  }

  @AfterEach
  void stop() {
    mayEnd.release(100);
    client.close();
    redis.close();
  }

  @Test
  void aJobRunsOnceHoweverFarTheClockIsAdvanced() throws Exception {
    JobOptions options =
        JobOptions.defaults().delay(Duration.ofHours(1)).timeout(Duration.ofMinutes(10));
    String id = queue.add("x", options);
    redis.advance(Duration.ofHours(24));
    Job<String> job = begun.take();
    redis.advance(Duration.ofHours(24));
    mayEnd.release();

    assertThat(queue.outcome(id).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(job.isLost()).isFalse();
    assertThat(begun).isEmpty();
  }

  @Test
  void aTestCanStillMakeALeaseLapse() throws Exception {
    String id = queue.add("x");
    Job<String> first = begun.take();

    redis.stallWorkers(Duration.ofSeconds(30));

    assertThat(begun.take().id()).isEqualTo(id);
    assertThat(first.isLost()).isTrue();
  }

  @Test
  void aWorkerAndAListenerGoOnAfterEachReset() throws Exception {
    queue.schedules().upsert("daily", Schedule.every(Duration.ofDays(1)), "tick");
    redis.checkpoint();
    BlockingQueue<JobEvent> completed = new LinkedBlockingQueue<>();
    queue.events().only(JobEvent.Type.COMPLETED).listen(completed::add);
    for (int test = 0; test < 3; test++) {
      mayEnd.release();
      redis.advance(Duration.ofDays(1));
      Job<String> job = begun.take();
      assertThat(job.payload()).isEqualTo("tick");
      assertThat(queue.outcome(job.id()).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
      assertThat(completed.take().jobId()).isEqualTo(job.id());
      redis.reset();
    }
  }
}
