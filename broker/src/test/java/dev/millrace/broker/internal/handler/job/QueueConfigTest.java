package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A changed setting applies at once. */
class QueueConfigTest {
  @AutoClose private final Transcript jobs = new Transcript();

  /** The first job is taken 100 ms before the change, which lets the second go after a wait. */
  @ParameterizedTest
  @CsvSource({
    "CONFIG q rate-limit 1 rate-period 600000, CONFIG q rate-period 200, 100",
    "CONFIG q rate-limit 1 rate-period 600000, CONFIG q rate-period 100, 0",
    "CONFIG q rate-limit 1 rate-period 200, CONFIG q rate-period 5000, 4900",
    "CONFIG q rate-limit 1, CONFIG q rate-limit 2, 0",
    "CONFIG q rate-limit 1, CONFIG q rate-limit NONE, 0",
    "CONFIG q group-rate-limit 1, CONFIG q group-rate-period 200, 100",
    "CONFIG q group-rate-limit 1, CONFIG q group-rate-period 50, 0",
    "CONFIG q group-rate-limit 1, CONFIG q group-rate-period 5000, 4900",
    "CONFIG q group-rate-limit 1, CONFIG q group-rate-limit NONE, 0",
    "CONFIG q group-rate-limit 1, GROUP q g RATE-PERIOD 200, 100",
    "GROUP q g RATE-LIMIT 1 RATE-PERIOD 600000, GROUP q g RATE-LIMIT 1, 900",
    "GROUP q g RATE-LIMIT 1 RATE-PERIOD 300, CONFIG q group-rate-period 50, 200",
    "GROUP q g RATE-LIMIT 1, GROUP q g, 0",
    "GROUP q g CONCURRENCY 1, GROUP q g, 0",
    "CONFIG q group-concurrency 1, CONFIG q group-concurrency 2, 0",
    "CONFIG q concurrency 1, CONFIG q concurrency NONE, 0"
  })
  void aBlockedTakerFollowsTheNewLimit(String limit, String change, int waitMillis) {
    jobs.expect("QUEUE.CONFIG q group-concurrency 2\nQUEUE." + limit);
    jobs.expect("JOB.MADD q JOB x ID a GROUP g JOB x ID b GROUP g");
    assertThat(jobs.take("q COUNT 2")).isEqualTo("a");
    CompletableFuture<Reply> taker = jobs.broker.start("JOB.TAKE q BLOCK 0");
    jobs.expect("+100\nQUEUE." + change);
    if (waitMillis > 0) {
      jobs.expect("+" + (waitMillis - 1) + "\nJOB.GET q b => ...\"state\": \"waiting\"...\n+1");
    }
    jobs.expect("JOB.GET q b => ...\"state\": \"active\"...");
    assertThat(taker.join().asList()).hasSize(1);
  }
}
