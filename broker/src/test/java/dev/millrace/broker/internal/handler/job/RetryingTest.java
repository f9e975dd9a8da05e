package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetryingTest {
  @AutoClose private final Transcript jobs = new Transcript();

  private void addAndFail(String id, String options) {
    jobs.expect("JOB.ADD q x ID " + id + " " + options);
    assertThat(jobs.take("q")).isEqualTo(id);
    jobs.expect("JOB.FAIL q %1$s <%1$s> no => OK".formatted(id));
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEDUP k", "DEBOUNCE k 0"})
  void aJobStaysFailedWhileAnotherHasItsKeyAndHoldsUpNoBulkRetry(String key) {
    addAndFail("old", key);
    addAndFail("other", "");
    jobs.expect(
        """
        JOB.ADD q x ID new %s => "new"
        JOB.RETRY q old => 0
        QUEUE.RETRY q LIMIT 1 => 1
        QUEUE.RETRY q => 0
        """
            .formatted(key));
    assertThat(jobs.take("q COUNT 9")).isEqualTo("new other");
    jobs.expect("QUEUE.RETRY q => 0\nJOB.DONE q new <new>\nQUEUE.RETRY q => 1");
  }

  @Test
  void ofSeveralFailedJobsWithOneKeyOnlyTheOldestIsRetried() {
    addAndFail("a", "DEDUP k");
    addAndFail("b", "DEDUP k");
    jobs.expect("QUEUE.RETRY q => 1");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a");
  }

  @Test
  void aThrottleNeitherStopsARetryNorIsProlongedByOne() {
    addAndFail("a", "THROTTLE k 100");
    jobs.expect("+100");
    addAndFail("b", "THROTTLE k 100");
    jobs.expect(
        """
        QUEUE.RETRY q LIMIT 1 => 1
        +100
        QUEUE.RETRY q => 1
        JOB.ADD q x ID c THROTTLE k 100 => "c"
        """);
  }

  @Test
  void aParentWaitsAgainForAChildThatRunsAgain() {
    jobs.expect(
        """
        FLOW.ADD 2 p c JOB p 0 x ID root JOB c 1 x ID a
        JOB.TAKE c => [["a", "<a>", "", "x", 1]]
        JOB.DONE c a <a> RESULT first
        JOB.RETRY c a => 1
        JOB.TAKE p => []
        JOB.TAKE c => [["a", "<a>", "", "x", 1]]
        JOB.DONE c a <a> RESULT second
        JOB.TAKE p => [["root"...
        """);
  }

  @Test
  void aParentThatFailedBeforeItsTimeKeepsIt() {
    jobs.expect(
        """
        FLOW.ADD 1 q JOB q 0 x ID root DELAY 1000 JOB q 1 x ID a
        JOB.REMOVE q a => 1
        QUEUE.RETRY q => 1
        JOB.GET q root => ..."state": "delayed"..."due-at": 1893456001000...
        """);
  }
}
