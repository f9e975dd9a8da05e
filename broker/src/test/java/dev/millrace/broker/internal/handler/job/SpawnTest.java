package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A running job adds children and waits for them. */
class SpawnTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @BeforeEach
  void takeAParent() {
    jobs.expect("JOB.ADD q x ID p GROUP g");
    assertThat(jobs.take("q")).isEqualTo("p");
  }

  @Test
  void itRunsAgainAfterEachRoundWithNoAttemptUsed() {
    jobs.expect(
        """
        JOB.SPAWN q p <p> 1 r JOB r 0 x ID a JOB r 1 x ID below => OK
        JOB.GET q p => ..."state": "waiting-children", ..."step": 1, "children": 1, "pending-children": 1}
        JOB.TAKE r COUNT 9 => [["below", "<below>", "", "x", 1]]
        JOB.DONE r below <below>
        """);
    jobs.broker.restart(Duration.ZERO);
    jobs.expect(
        """
        JOB.TAKE r => [["a", "<a>", "", "x", 1]]
        JOB.DONE r a <a> RESULT first
        JOB.TAKE q => [["p", "<p>", "", "x", 1]]
        JOB.SPAWN q p <p> 0 JOB q 0 y ID b => OK
        JOB.TAKE q => [["b", "<b>", "", "y", 1]]
        JOB.DONE q b <b> RESULT second
        JOB.TAKE q => [["p", "<p>", "", "x", 1]]
        JOB.CHILDREN q p => [0, [["r", "a", "completed", "first"], ["q", "b", "completed", "second"]]]
        JOB.SPAWN q p <p> 0 => OK
        JOB.GET q p => ..."state": "waiting", ..."failures": 0, "stalls": 0, ..."step": 3, ...
        """);
  }

  @Test
  void aResendAddsNothing() {
    jobs.expect(
        """
        JOB.SPAWN q p <p> 1 r JOB r 0 x => OK
        JOB.SPAWN q p <p> 1 r JOB r 0 x => OK
        JOB.SNOOZE q p <p> 0 => -STALE ...
        JOB.TAKE r COUNT 9 => [["@1", "<child>", "", "x", 1]]
        JOB.DONE r @1 <child>
        JOB.TAKE q => [["p", "<again>", "", "x", 1]]
        JOB.SPAWN q p <p> 1 r JOB r 0 x => OK
        JOB.DONE q p <again> => OK
        JOB.SPAWN q p <p> 1 r JOB r 0 x => -STALE ...
        QUEUE.INFO r => ..."total-added": 1, ...
        """);
  }

  @Test
  void aRefusalLeavesTheJobHeldAndAddsNothing() {
    jobs.expect(
        """
        SET text x
        QUEUE.CONFIG full max-waiting 0
        QUEUE.CONFIG q max-waiting 0
        JOB.SPAWN q p <p> 1 r JOB r 0 x JOB q 0 x ID p => -ERR the job id 'p' is already in use
        JOB.SPAWN q p <p> 2 r text JOB r 0 x JOB text 0 x => -WRONGTYPE ...
        JOB.SPAWN q p <p> 2 r full JOB r 0 x JOB full 0 x => -FULL the queue 'full' ...
        JOB.SPAWN q p <p> 0 JOB r 0 x => -ERR the queue 'r' is not among those named first
        JOB.SPAWN q p <p> 1 r JOB r 1 x => -ERR parent must be an integer from 0 to 0
        JOB.SPAWN q p 1 1 r JOB r 0 x => -STALE ...
        EXISTS r => 0
        JOB.SPAWN q p <p> 0 JOB q 0 x => OK
        """);
  }

  @Test
  void itKeepsItsGroupsTurnWhichNoDescendantMayWaitFor() {
    jobs.expect(
        """
        JOB.ADD q x ID later GROUP g
        JOB.SPAWN q p <p> 0 JOB q 0 x GROUP g => -ERR a child cannot join the group 'g'...
        JOB.SPAWN q p <p> 1 r JOB r 0 x ID a GROUP g => OK
        JOB.TAKE q => []
        JOB.TAKE r => [["a", "<a>", ...
        JOB.SPAWN r a <a> 1 q JOB q 0 x GROUP g => -ERR a child cannot join the group 'g'...
        JOB.DONE r a <a>
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("p");
  }

  @Test
  void aFailedChildFailsItAndARetryResumesIt() {
    jobs.expect(
        """
        JOB.SPAWN q p <p> 1 r JOB r 0 x ID a
        JOB.TAKE r => [["a", "<a>", ...
        JOB.FAIL r a <a> no
        JOB.AWAIT q p => ["failed", "child a failed"]
        JOB.RETRY q p
        JOB.RETRY r a
        JOB.TAKE q => []
        JOB.TAKE r => [["a", "<a>", ...
        JOB.DONE r a <a>
        JOB.GET q p => ..."state": "waiting", ..."step": 1, ...
        """);
  }

  @Test
  void aChildThatSpawnsStillReportsToItsParent() {
    jobs.expect(
        """
        JOB.SPAWN q p <p> 1 r JOB r 0 x ID a
        JOB.TAKE r => [["a", "<a>", ...
        JOB.SPAWN r a <a> 1 s JOB s 0 x ID b ONFAIL IGNORE
        DEL s
        +0
        JOB.TAKE q => []
        JOB.TAKE r => [["a", "<a>", ...
        JOB.DONE r a <a> RESULT all
        JOB.CHILDREN q p => [0, [["r", "a", "completed", "all"]]]
        """);
  }

  @Test
  void itsUserMustBeAbleToWriteAndReadTheChildrensQueues() {
    jobs.expect(
        """
        ACL SETUSER worker on nopass +@all ~q ~r %W~blind
        AUTH worker any
        JOB.SPAWN q p <p> 1 s JOB s 0 x => -NOPERM ...
        JOB.SPAWN q p <p> 1 blind JOB blind 0 x => -NOPERM ...
        JOB.SPAWN q p <p> 1 r JOB r 0 x => OK
        """);
  }
}
