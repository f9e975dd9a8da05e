package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job that has waited for its queue's age fails, to the millisecond. */
class WaitingAgeTest {
  @AutoClose private final Transcript jobs = new Transcript();

  /** In each script, the job {@code a} has joined the line at its end. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "JOB.ADD q x ID a ATTEMPTS 5",
        "JOB.ADD q x ID a GROUP g",
        "JOB.ADD q x LIFO\n+30\nJOB.ADD q x ID a LIFO\nJOB.ADD q x",
        "JOB.ADD q x ID a DELAY 500\n+500",
        "JOB.ADD q x ID a DELAY 500 GROUP g\n+200\nJOB.PROMOTE q a",
        "JOB.ADD q x ID a DELAY 500\nJOB.UPDATE q a PRIORITY 3\n+500",
        "JOB.ADD q x ID a\n+100\nJOB.RETRY q a => 1",
        "JOB.ADD q x ID a ATTEMPTS 2\nJOB.TAKE q => [[\"a\", \"<a>\"...\n+500\nJOB.FAIL q a <a> no",
        "FLOW.ADD 2 q r JOB q 0 x ID a JOB r 1 x ID c ONFAIL IGNORE\n+500\nJOB.CANCEL r c"
      })
  void theWaitCountsFromJoiningTheLineThroughARestartAndAChange(String script) {
    jobs.expect("QUEUE.CONFIG q max-waiting-age 100\n" + script);
    jobs.broker.restart(Duration.ofMillis(40));
    jobs.broker.call("RESTORE", "q", 0, jobs.broker.call("DUMP", "q").asBytes(), "REPLACE");
    jobs.expect(
        """
        +10
        JOB.UPDATE q a PRIORITY -9
        +49
        JOB.GET q a => ..."state": "waiting"...
        +1
        JOB.AWAIT q a => ["failed", "waited too long: max-waiting-age is 100 ms"]
        """);
  }

  @Test
  void aNewAgeAppliesToTheJobsThatAlreadyWait() {
    jobs.expect(
        """
        JOB.ADD q x ID old
        +100
        JOB.ADD q x ID new
        QUEUE.CONFIG q max-waiting-age 50
        +0
        QUEUE.COUNTS q => {"waiting": 1, ..."failed": 1, ...
        QUEUE.CONFIG q max-waiting-age NONE
        +1000
        JOB.TAKE q => [["new", ...
        """);
  }

  @Test
  void aGroupsJobKeepsItsRetriesWhileThoseBehindItAge() {
    jobs.expect(
        """
        QUEUE.CONFIG q max-waiting-age 100
        JOB.MADD q JOB x ID a GROUP g ATTEMPTS 2 JOB x ID b GROUP g
        JOB.TAKE q => [["a", "<a>", ...
        JOB.FAIL q a <a> no
        +100
        JOB.AWAIT q b => ["failed", ...
        JOB.TAKE q => [["a", ...
        """);
  }

  @Test
  void aTakeGetsNoOverdueJobBeforeTheTimerHasRun() {
    jobs.expect("QUEUE.CONFIG q max-waiting-age 100\nJOB.ADD q x");
    assertThat(jobs.broker.runLate(Duration.ofMillis(100), "JOB.TAKE q")).isEqualTo("[]");
  }

  @Test
  void eachOfManyPrioritiesIsPunctualOnDiskAndWaitingReadsNothing() {
    try (Transcript cold = new Transcript(TestBroker.allCold())) {
      for (int batch = 0; batch < 10; batch++) {
        List<Object> add = new ArrayList<>(List.of("q"));
        for (int job = 0; job < 200; job++) {
          Collections.addAll(add, "JOB", "x", "PRIORITY", (job * 10 + batch) * 7919 % 3001);
        }
        cold.broker.call("JOB.MADD", add.toArray());
        cold.expect("+1");
      }
      long reads = cold.broker.blocks().reads();
      cold.expect("QUEUE.CONFIG q max-waiting-age 100\n+89");
      assertThat(cold.broker.blocks().reads()).isEqualTo(reads);
      for (int batch = 0; batch <= 10; batch++) {
        cold.expect("QUEUE.COUNTS q => ...\"failed\": " + batch * 200 + ",...\n+1");
      }
    }
  }

  @Test
  void prioritiesThatAreNoLongerInUseAreForgotten() {
    jobs.expect("QUEUE.CONFIG q max-waiting-age 9999999 keep-events 0");
    long before = jobs.broker.call("MEMORY", "USAGE", "q").asLong();
    for (int priority = 0; priority < 5000; priority++) {
      jobs.expect("JOB.ADD q x ID a PRIORITY " + priority + "\n+0\nJOB.REMOVE q a");
    }
    assertThat(jobs.broker.call("MEMORY", "USAGE", "q").asLong()).isLessThan(before + 150_000);
  }
}
