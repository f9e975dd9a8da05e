package dev.millrace.server.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** How running the workers ends where they cannot finish. The client's tests have live workers. */
class JobRunnerTest {
  private final MillraceServer redis =
      MillraceServer.builder().manualClock().patience(Duration.ofMillis(1)).start();

  @AfterEach
  void stop() {
    redis.close();
  }

  @Test
  void aQueueWithoutAWorkerIsNamed() {
    redis.call("JOB.ADD", "mail", "x");

    assertThatThrownBy(redis::runUntilIdle)
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("no worker has taken the jobs of \"mail\" (1 waiting)");
  }

  @Test
  void aJobThatItsWorkerKeepsIsNamed() {
    redis.call("JOB.ADD", "mail", "x", "ID", "a");
    try (BrokerConnection worker = redis.broker().connect()) {
      worker.call("JOB.TAKE", "mail");

      assertThatThrownBy(() -> redis.runFor(Duration.ofDays(1)))
          .hasMessageContaining("a worker still holds the job a of \"mail\"");
    }
  }

  @Test
  void aQueueThatIsPausedForGoodIsIdle() {
    Instant start = redis.now();
    redis.call("JOB.ADD", "mail", "x");
    redis.call("QUEUE.PAUSE", "mail");

    redis.runUntilIdle();

    assertThat(redis.now()).isEqualTo(start);
  }

  @Test
  void theNumberOfDelaysIsBounded() {
    redis.call("QUEUE.PAUSE", "mail");
    redis.call("EVAL", "for i = 1, 10001 do redis.call('JOB.ADD', 'mail', 'x', 'DELAY', i) end", 0);

    assertThatThrownBy(redis::runUntilIdle)
        .hasMessageStartingWith("The queue \"mail\" still has jobs after 10000 delays.");
  }
}
