package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class GroupTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void retryKeepsItsGroupWaitingAndNoOther() {
    jobs.expect(
        "JOB.MADD q JOB x ID a1 GROUP a ATTEMPTS 2 BACKOFF FIXED 100 JOB x ID a2 GROUP a PRIORITY -5 JOB x ID b1 GROUP b");
    assertThat(jobs.take("q")).isEqualTo("a1");
    jobs.expect("JOB.FAIL q a1 <a1> no");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("b1");
    jobs.expect("+100");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a1");
    jobs.expect("JOB.FAIL q a1 <a1> no");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a2");
  }

  @Test
  void groupsAndUngroupedJobsTakeTurns() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a1 GROUP a JOB x ID a2 GROUP a JOB x ID a3 GROUP a
        JOB.MADD q JOB x ID u1 JOB x ID u2 JOB x ID u3 JOB x ID b1 GROUP b JOB x ID b2 GROUP b
        QUEUE.CONFIG q group-concurrency NONE
        """);
    assertThat(jobs.take("q COUNT 2")).isEqualTo("a1 u1");
    jobs.broker.restart(Duration.ZERO);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("b1 a2 u2 b2 a3 u3");
  }

  @Test
  void changedConcurrencyReachesWaitingGroups() {
    jobs.expect(
        "JOB.MADD q JOB x ID a1 GROUP a JOB x ID a2 GROUP a JOB x ID a3 GROUP a JOB x ID a4 GROUP a");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a1");
    jobs.expect("QUEUE.CONFIG q group-concurrency 2");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a2");
    jobs.expect("QUEUE.GROUP q a CONCURRENCY 3");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a3");
    jobs.expect(
        """
        QUEUE.GROUP q a => OK
        QUEUE.GROUPS q => [0, [{"key": "a", "waiting": 1, "running": 3, "concurrency": 2, "rate-limit": nil, "rate-period": 1000, "rate-used": 0}]]
        """);
  }

  @Test
  void rateOutlastsAnEmptyGroupWhichIsThenForgotten() {
    jobs.expect(
        """
        QUEUE.CONFIG q group-rate-limit 1 group-rate-period 500
        JOB.ADD q x ID a1 GROUP a
        JOB.TAKE q => [["a1", "<t>", "", "x", 1]]
        JOB.DONE q a1 <t>
        JOB.MADD q JOB x ID a2 GROUP a JOB x ID b1 GROUP b
        JOB.TAKE q COUNT 9 => [["b1", "<t>", "", "x", 1]]
        JOB.DONE q b1 <t>
        +499
        JOB.TAKE q => []
        +1
        JOB.TAKE q => [["a2", "<t>", "", "x", 1]]
        JOB.DONE q a2 <t>
        +500
        QUEUE.GROUPS q => [0, []]
        """);
  }
}
