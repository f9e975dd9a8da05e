package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class CancellingTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void aCancelledJobIsNoFailureAndNoBulkChangeRevivesIt() {
    jobs.expect("JOB.ADD r x ID a DELAY 86400000");
    CompletableFuture<Reply> awaited = jobs.broker.start("JOB.AWAIT r a BLOCK 0");
    jobs.expect(
        """
        JOB.CANCEL r a => 1
        QUEUE.RETRY r => 0
        QUEUE.PROMOTE r => 0
        +86400000
        JOB.TAKE r => []
        JOB.LIST r cancelled => [0, [{"id": "a"..."state": "cancelled"..."failures": 0...
        QUEUE.COUNTS r => ..."failed": 0, "cancelled": 1}
        QUEUE.INFO r => ..."total-failed": 0, "total-cancelled": 1...
        QUEUE.EVENTS r 1 => [2, 0, [[2, 1893456000000, "cancelled", "a", "cancelled"]]]
        QUEUE.CLEAN r failed => 0
        QUEUE.CLEAN r cancelled AGE 86400001 => 0
        QUEUE.CLEAN r cancelled AGE 86400000 => 1
        """);
    assertThat(awaited.join()).hasToString("[\"cancelled\", \"cancelled\"]");
  }

  @Test
  void retriedByItsIdItKeepsItsTime() {
    jobs.expect(
        """
        JOB.ADD q x ID a DELAY 1000
        JOB.CANCEL q a => 1
        JOB.RETRY q a => 1
        JOB.GET q a => ..."state": "delayed"..."due-at": 1893456001000}
        +999
        JOB.TAKE q => []
        +1
        JOB.TAKE q => [["a"...
        """);
  }

  @Test
  void cancelledJobsAreTrimmedByTheSettingsOfCompletedOnes() {
    for (int i = 0; i < 1005; i++) {
      jobs.expect("JOB.ADD q x ID j%1$d\nJOB.CANCEL q j%1$d => 1".formatted(i));
    }
    jobs.expect(
        """
        QUEUE.COUNTS q => ..."cancelled": 1000}
        JOB.AWAIT q j0 => ["cancelled", "cancelled"]
        QUEUE.CONFIG q keep-failed 0 keep-completed 7 keep-completed-age 50
        QUEUE.COUNTS q => ..."cancelled": 7}
        +50
        QUEUE.COUNTS q => ..."cancelled": 0}
        """);
  }

  @Test
  void aHandlersFailureWithTheSameWordStaysAFailure() {
    jobs.expect("JOB.ADD q x ID a ATTEMPTS 5 GROUP g\nQUEUE.CONFIG q keep-events 0");
    jobs.take("q");
    jobs.expect("JOB.FAIL q a <a> cancelled FATAL");
    jobs.broker.restart(Duration.ZERO);
    jobs.broker.call("RESTORE", "copy", 0, jobs.broker.call("DUMP", "q").asBytes());
    jobs.expect("QUEUE.RETRY q => 1\nQUEUE.RETRY copy => 1");
  }

  @Test
  void aParentSaysThatItsChildWasCancelledAndItsRetryLeavesTheChildSo() {
    jobs.expect(
        """
        FLOW.ADD 1 q JOB q 0 x ID root JOB q 1 x ID a
        JOB.CANCEL q a => 1
        JOB.AWAIT q root => ["failed", "child a was cancelled"]
        QUEUE.RETRY q => 1
        JOB.CHILDREN q root => [0, [["q", "a", "cancelled", "cancelled"]]]
        JOB.TAKE q => []
        JOB.RETRY q a => 1
        JOB.TAKE q COUNT 2 => [["a", "<a>", "", "x", 1]]
        JOB.DONE q a <a>
        JOB.TAKE q => [["root"...
        """);
  }
}
