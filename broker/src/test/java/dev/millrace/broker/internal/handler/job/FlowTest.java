package dev.millrace.broker.internal.handler.job;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FlowTest {
  @AutoClose private final Transcript jobs = new Transcript();

  private void addFlow(String policy) {
    jobs.expect(
        "FLOW.ADD 2 p c JOB p 0 x ID root JOB c 1 x ID a ONFAIL " + policy + " JOB c 1 x ID b");
  }

  @Test
  void childrenAreChosenByTheirState() {
    jobs.expect(
        """
        FLOW.ADD 1 q JOB q 0 x ID root JOB q 1 x ID a JOB q 1 x ID b JOB q 1 x ID c JOB q 1 x ID d
        JOB.CANCEL q b => 1
        JOB.REMOVE q d => 1
        JOB.CHILDREN q root ONLY cancelled,REMOVED => [0, [["q", "b", "cancelled", "cancelled"], ["q", "d", "removed", nil]]]
        JOB.CHILDREN q root ONLY pending COUNT 1 => [1, [["q", "a", "pending", nil]]]
        JOB.CHILDREN q root ONLY pending COUNT 1 FROM 1 => [3, [["q", "c", "pending", nil]]]
        JOB.CHILDREN q root ONLY pending COUNT 1 FROM 3 => [0, []]
        JOB.CHILDREN q root ONLY pending,active => -ERR unknown state of a child 'active'
        JOB.RETRY q b ONLY failed,completed => 0
        JOB.RETRY q b ONLY cancelled => 1
        JOB.RETRY q b NOW => -ERR syntax error at 'NOW'
        """);
  }

  @Test
  void aPageOfChildrenLooksAtNoMoreThanTenThousand() {
    List<Object> arguments = new ArrayList<>(List.of(1, "q", "JOB", "q", 0, "x", "ID", "root"));
    for (int child = 0; child < 10_000; child++) {
      arguments.addAll(List.of("JOB", "q", 1, "x"));
    }
    arguments.addAll(List.of("JOB", "q", 1, "x", "ID", "last"));
    jobs.broker.call("FLOW.ADD", arguments.toArray());
    jobs.expect(
        """
        JOB.REMOVE q last => 1
        JOB.CHILDREN q root ONLY removed COUNT 5 => [10000, []]
        JOB.CHILDREN q root ONLY removed COUNT 5 FROM 10000 => [0, [["q", "last", "removed", nil]]]
        JOB.CHILDREN q root ONLY removed => [0, [["q", "last", "removed", nil]]]
        DEL q
        """);
  }

  @ParameterizedTest
  @CsvSource({
    "FAIL, CANCEL, failed, failed",
    "FAIL, REMOVE, failed, failed",
    "WAIT, CANCEL, waiting-children, waiting-children",
    "WAIT, REMOVE, failed, failed",
    "IGNORE, CANCEL, waiting-children, waiting",
    "IGNORE, REMOVE, waiting-children, waiting",
    "CONTINUE, CANCEL, waiting, waiting",
    "CONTINUE, REMOVE, waiting, waiting"
  })
  void policyDecidesWhatALostChildDoes(
      String policy, String loss, String atOnce, String afterSibling) {
    addFlow(policy);
    jobs.expect(
        """
        JOB.%s c a => 1
        JOB.GET p root => ..."state": "%s"...
        JOB.TAKE c => [["b", "<b>", "", "x", 1]]
        JOB.DONE c b <b> => OK
        JOB.GET p root => ..."state": "%s"...
        """
            .formatted(loss, atOnce, afterSibling));
  }

  @Test
  void retriedParentWaitsForItsRetriedChildWhoseResultOutlastsTrimming() {
    addFlow("FAIL");
    jobs.take("c COUNT 2");
    jobs.expect(
        """
        QUEUE.CONFIG c keep-completed 0
        JOB.GET c a => ..."parent-queue": "p", "parent-id": "root", "on-fail": "fail"}
        JOB.ACK c FAIL a <a> broke DONE b <b> two
        JOB.AWAIT p root => ["failed", "child a failed"]
        JOB.CHILDREN p root COUNT 1 => [1, [["c", "a", "failed", "broke"]]]
        JOB.RETRY p root => 1
        JOB.GET p root => ..."state": "waiting-children"..."children": 2, "pending-children": 1}
        JOB.RETRY c a => 1
        JOB.TAKE c => [["a", "<a>", "", "x", 1]]
        JOB.DONE c a <a> RESULT one
        JOB.TAKE p => [["root"...
        JOB.CHILDREN p root => [0, [["c", "a", "completed", "one"], ["c", "b", "completed", "two"]]]
        """);
  }

  @Test
  void flowIsAddedWholeOnceOrNotAtAll() {
    jobs.expect(
        """
        SET s 1
        FLOW.ADD 2 p s JOB p 0 x JOB s 1 x => -WRONGTYPE...
        FLOW.ADD 1 p JOB p 0 x JOB c 1 x => -ERR the queue 'c' is not among those named first
        FLOW.ADD 1 p JOB p 0 x JOB p 2 x => -ERR parent must be an integer from 1 to 1
        FLOW.ADD 1 p JOB p 0 x ID a JOB p 1 x ID a => -ERR the job id 'a' is already in use
        FLOW.ADD 1 p JOB p 0 x DEDUP k => -ERR syntax error at 'DEDUP'
        EXISTS p => 0
        FLOW.ADD 1 p JOB p 0 x ID r DELAY 100 JOB p 1 x => ["r", "@1"]
        FLOW.ADD 1 p JOB p 0 x ID r DELAY 100 JOB p 1 x => ["r", nil]
        RENAME p renamed
        +0
        JOB.TAKE renamed COUNT 2 => [["@1", "<t>", "", "x", 1]]
        JOB.DONE renamed @1 <t>
        JOB.GET renamed r => ..."state": "delayed"...
        """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"DEL c", "RENAME c d", "MOVE c 1", "SET c text", "PEXPIRE c 1"})
  void parentLearnsThatItsChildrenLeftWithTheirQueue(String command) {
    addFlow("FAIL");
    jobs.expect(command);
    jobs.broker.restart(Duration.ZERO);
    jobs.expect("+1\nJOB.AWAIT p root => [\"failed\", \"child a was removed\"]");
  }

  @Test
  void copiesAreCutOffAndSwapsCutNothing() {
    addFlow("FAIL");
    jobs.broker.beginSnapshot();
    jobs.expect(
        """
        COPY p p2
        COPY c c2
        SWAPDB 0 1
        SELECT 1
        +0
        JOB.AWAIT p2 root => ["failed", "child a was removed"]
        JOB.CANCEL c2 a => 1
        JOB.GET p root => ..."state": "waiting-children"..."pending-children": 2}
        """);
  }

  @Test
  void childDoesNotSpeakToALaterJobWithItsParentsId() {
    addFlow("FAIL");
    jobs.expect(
        """
        JOB.REMOVE p root => 1
        FLOW.ADD 2 p c JOB p 0 x ID root JOB c 1 x ID other
        JOB.CANCEL c a => 1
        JOB.CHILDREN p root => [0, [["c", "other", "pending", nil]]]
        """);
  }

  @Test
  void failureClimbsADeepChain() {
    int depth = 20_000;
    List<Object> arguments = new ArrayList<>(List.of(1, "q"));
    for (int parent = 0; parent < depth; parent++) {
      arguments.addAll(List.of("JOB", "q", parent, "x"));
    }
    jobs.broker.call("FLOW.ADD", arguments.toArray());
    jobs.expect(
        "JOB.CANCEL q @" + depth + "\nJOB.AWAIT q @1 => [\"failed\", \"child @2 failed\"]\nDEL q");
  }
}
