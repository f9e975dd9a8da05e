package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job that fails for good halts its group until someone sees to it. */
class GroupHaltTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @BeforeEach
  void takeThePayment() {
    jobs.expect(
        """
        QUEUE.CONFIG q halt-groups 1
        JOB.MADD q JOB x ID pay GROUP ann JOB x ID ship GROUP ann
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("pay");
  }

  @ParameterizedTest
  @CsvSource({
    "JOB.RETRY q pay, pay",
    "QUEUE.RETRY q, pay",
    "JOB.ADD q y ID pay REPLACE GROUP ann, pay",
    "JOB.ADD q y ID pay REPLACE GROUP ann DELAY 5, ''",
    "JOB.ADD q y ID pay REPLACE GROUP bob, ship pay",
    "JOB.REMOVE q pay, ship",
    "JOB.REMOVE q pay ONLY failed, ship",
    "QUEUE.CLEAN q failed, ship"
  })
  void seeingToTheJobReleasesTheGroupInOrder(String remedy, String taken) {
    jobs.expect("JOB.FAIL q pay <pay> declined\nJOB.ADD q x ID other GROUP cy");
    jobs.broker.restart(Duration.ZERO);
    jobs.broker.call("RESTORE", "q", 0, jobs.broker.call("DUMP", "q").asBytes(), "REPLACE");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("other");
    jobs.expect(
        """
        QUEUE.INFO q => ..."halted-groups": 1, ...
        QUEUE.HALTED q => [0, [{"group": "ann", "id": "pay", "failed-at": 1893456000000, "waiting": 1}]]
        QUEUE.GROUPS q => ..."halted": 1}...
        """);

    jobs.expect(remedy + "\nQUEUE.HALTED q => [0, []]");
    assertThat(jobs.take("q COUNT 9")).isEqualTo(taken);
  }

  @ParameterizedTest
  @CsvSource({
    "JOB.REMOVE q pay, ship",
    "JOB.REMOVE q pay ONLY failed, ship",
    "JOB.ADD q y ID pay REPLACE GROUP ann, pay"
  })
  void trimmingTheJobDoesNotReleaseTheGroup(String remedy, String taken) {
    jobs.expect(
        """
        QUEUE.CONFIG q keep-failed 0
        JOB.FAIL q pay <pay> declined
        +200000
        JOB.GET q pay => nil
        JOB.ADD q x ID pay WITHSTATUS => ["pay", "exists"]
        JOB.REMOVE q pay ONLY completed => 0
        JOB.TAKE q => []
        """);
    jobs.broker.call("RESTORE", "q", 0, jobs.broker.call("DUMP", "q").asBytes(), "REPLACE");
    jobs.expect(remedy);
    assertThat(jobs.take("q COUNT 9")).isEqualTo(taken);
  }

  @Test
  void aRemovalOfAFailedJobSparesOneThatHasBeenRetried() {
    jobs.expect(
        """
        JOB.FAIL q pay <pay> declined
        JOB.RETRY q pay => 1
        JOB.REMOVE q pay ONLY failed => 0
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("pay");
  }

  @Test
  void aHaltHoldsJobsThatComeLaterAndOutlastsTheSetting() {
    jobs.expect(
        """
        JOB.REMOVE q ship
        JOB.FAIL q pay <pay> declined
        QUEUE.CONFIG q halt-groups 0
        JOB.ADD q x ID ship GROUP ann
        JOB.READY q => 0
        """);
    var taker = jobs.broker.start("JOB.TAKE q BLOCK 0");
    jobs.expect("JOB.REMOVE q pay => 1");
    assertThat(taker.join().toString()).contains("ship");
  }

  @Test
  void aCancellationHaltsNothing() {
    jobs.expect("JOB.CANCEL q pay\nJOB.DONE q pay <pay> => -STALE ...");
    assertThat(jobs.take("q")).isEqualTo("ship");
  }

  @Test
  void aRetriedParentKeepsTheGroupWaitingForItsChildren() {
    jobs.expect(
        """
        JOB.SPAWN q pay <pay> 1 r JOB r 0 x ID card
        JOB.CANCEL r card
        QUEUE.INFO q => ..."halted-groups": 1, ...
        JOB.RETRY r card
        JOB.RETRY q pay
        JOB.TAKE q => []
        JOB.TAKE r => [["card", "<card>", ...
        JOB.DONE r card <card>
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("pay");
  }

  @Test
  void aFlowWithinOneGroupCanBeMended() {
    jobs.expect(
        """
        FLOW.ADD 1 q JOB q 0 x ID parent GROUP bob JOB q 1 x ID child GROUP bob
        JOB.TAKE q => [["child", "<child>", ...
        JOB.FAIL q child <child> no
        QUEUE.INFO q => ..."halted-groups": 1, ...
        QUEUE.RETRY q => 2
        JOB.TAKE q => [["child", "<child>", ...
        JOB.DONE q child <child>
        JOB.TAKE q => [["parent", ...
        """);
  }
}
