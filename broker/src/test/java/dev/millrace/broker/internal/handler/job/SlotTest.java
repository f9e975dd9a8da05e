package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A handler that has lost its job may still be running, and keeps its slot until it ends. */
class SlotTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @ParameterizedTest
  @CsvSource({
    "GROUP g, NONE, +100, JOB.DONE q a <a> => -STALE the job timed out",
    "GROUP g, NONE, +100, +900",
    "GROUP g, NONE, JOB.CANCEL q a, JOB.ACK q SNOOZE a <a> 0 => [CANCELLED]",
    "GROUP g, NONE, JOB.CANCEL q a, +1000",
    "NAME n, 1, +100, JOB.FAIL q a <a> interrupted => -STALE the job timed out",
    "NAME n, 1, JOB.CANCEL q a, +1000"
  })
  void theNextJobWaitsUntilTheHolderLetsGoOrItsLeaseEnds(
      String option, String concurrency, String loss, String end) {
    jobs.expect("QUEUE.CONFIG q concurrency " + concurrency);
    jobs.expect("JOB.MADD q JOB x ID a TIMEOUT 100 %1$s JOB x ID b %1$s".formatted(option));
    jobs.take("q LEASE 1000");
    CompletableFuture<Reply> taker = jobs.broker.start("JOB.TAKE q BLOCK 0");
    jobs.expect(loss);
    jobs.expect(
        """
        JOB.EXTEND q a <a> 60000 => -STALE...
        JOB.DONE q b <a> => -STALE...
        JOB.READY q => 0
        """);
    assertThat(taker).isNotDone();
    jobs.expect(end);
    assertThat(taker.join().toString()).startsWith("[[\"b\"");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 50})
  void soDoesTheJobsOwnNextAttempt(int backoffMillis) {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a GROUP g TIMEOUT 100 ATTEMPTS 2 BACKOFF FIXED %d JOB x ID b GROUP g
        JOB.TAKE q => [["a", "<a>", "", "x", 1]]
        +100
        QUEUE.GROUPS q => ..."running": 1...
        +50
        JOB.TAKE q => []
        JOB.SNOOZE q a <a> 0 => -STALE the job timed out
        JOB.TAKE q COUNT 2 => [["a", "<again>", "", "x", 2]]
        """
            .formatted(backoffMillis));
  }

  @Test
  void theSlotOutlastsItsJobAndARestart() {
    jobs.expect("JOB.MADD q JOB x ID a GROUP g JOB x ID b GROUP g");
    jobs.take("q LEASE 1000");
    jobs.expect("JOB.CANCEL q a => 1\nJOB.REMOVE q a => 1");
    jobs.broker.restart(Duration.ofHours(1));
    jobs.expect("+999\nJOB.TAKE q => []\n+1\nJOB.TAKE q => [[\"b\"...");
  }
}
