package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.TestBroker;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Telling that an add added nothing, and replacing a job under its id. */
class AddStatusTest {
  private final Transcript jobs = new Transcript();

  @AfterEach
  void close() {
    jobs.close();
  }

  @Test
  void aGeneratedIdPassesOverOneThatTheQueueMadeUnderAnotherName() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect("JOB.ADD p#0{1} x => \"@1000\"\nRENAME p#0{1} q => OK");
      for (int number = 2; number < 1000; number++) {
        broker.run("JOB.ADD q x");
      }
      broker.expect("JOB.ADD q x => \"@1001\"");
    }
  }

  @Test
  void statusSaysWhyNothingWasAdded() {
    jobs.expect(
        """
        JOB.ADD q x WITHSTATUS ID a DEDUP k => ["a", "added"]
        JOB.ADD q x ID a WITHSTATUS => ["a", "exists"]
        JOB.ADD q x DEDUP k WITHSTATUS => ["a", "deduplicated"]
        JOB.MADD q JOB x THROTTLE t 50 JOB x THROTTLE t 50 JOB x ID a WITHSTATUS => [["@1", "added"], ["@1", "throttled"], ["a", "exists"]]
        JOB.MADD q JOB x DEBOUNCE d 5 JOB x DEBOUNCE d 5 WITHSTATUS => [["@2", "added"], ["@3", "added"]]
        FLOW.ADD 1 q JOB q 0 x ID r JOB q 1 x ONFAIL WAIT WITHSTATUS => [["r", "added"], ["@4", "added"]]
        FLOW.ADD 1 q JOB q 0 x ID r JOB q 1 x WITHSTATUS => [["r", "exists"], [nil, "exists"]]
        """);
  }

  @Test
  void everyJobThatIsNotRunningCanBeReplaced() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID done JOB x ID failed JOB x ID running JOB x ID waiting JOB x ID cancelled JOB x ID delayed DELAY 9
        JOB.TAKE q COUNT 3 => [["done", "<d>", ...], ["failed", "<f>", ...], ["running", "<r>", "", "x", 1]]
        JOB.ACK q DONE done <d> old FAIL failed <f> no => [OK, OK]
        JOB.CANCEL q cancelled => 1
        """);
    for (String id : new String[] {"done", "failed", "waiting", "cancelled", "delayed"}) {
      jobs.expect(
          """
          JOB.ADD q new ID %1$s REPLACE DELAY 100 WITHSTATUS => ["%1$s", "replaced"]
          JOB.GET q %1$s => {"id": "%1$s", "name": "", "payload": "new", "state": "delayed", "priority": 0, "attempts": 1, "failures": 0, "stalls": 0, "created-at": 1893456000000, "due-at": 1893456000100}
          """
              .formatted(id));
    }
    jobs.expect(
        """
        JOB.ADD q new ID running REPLACE WITHSTATUS => ["running", "active"]
        JOB.ADD q new ID running REPLACE => nil
        JOB.DONE q running <r> => OK
        JOB.DONE q done <d> => OK
        JOB.ADD q new ID fresh REPLACE DELAY 100 WITHSTATUS => ["fresh", "added"]
        +99
        JOB.TAKE q => []
        +1
        QUEUE.COUNTS q => {"waiting": 6, "delayed": 0, "active": 0, "waiting-children": 0, "completed": 1, "failed": 0...
        QUEUE.EVENTS q 0 ONLY removed COUNT 1 => [..., "removed", "done", "replaced"]]]
        """);
  }

  @Test
  void replacingATrimmedJobLeavesNoTraceOfIt() {
    jobs.expect(
        """
        QUEUE.CONFIG q keep-completed 0
        JOB.MADD q JOB x ID a JOB x PRODUCER p 1 1 => ["a", "p:2"]
        JOB.TAKE q COUNT 2 => [["a", "<a>", ...], ["p:2", "<p>", "", "x", 1]]
        JOB.ACK q DONE a <a> old DONE p:2 <p> "" => [OK, OK]
        JOB.MADD q JOB y ID a REPLACE JOB y ID p:2 REPLACE WITHSTATUS => [["a", "replaced"], ["p:2", "replaced"]]
        JOB.ACK q DONE a <a> old DONE p:2 <p> "" => [OK, OK]
        JOB.AWAIT q a => nil
        JOB.AWAIT q p:2 => nil
        QUEUE.DRAIN q => 2
        JOB.AWAIT q a => ["unknown", nil]
        JOB.AWAIT q p:2 => ["unknown", nil]
        JOB.ADD q z ID a WITHSTATUS => ["a", "added"]
        """);
  }

  @Test
  void replacementKeepsDeduplicationKeysUnique() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a DEDUP k JOB x ID b DEDUP other
        JOB.ADD q y ID a REPLACE DEDUP k WITHSTATUS => ["a", "replaced"]
        JOB.ADD q y ID b REPLACE DEDUP k WITHSTATUS => ["a", "deduplicated"]
        JOB.GET q b => ..."payload": "x"...
        JOB.ADD q y ID a REPLACE => "a"
        JOB.ADD q y ID b REPLACE DEDUP k WITHSTATUS => ["b", "replaced"]
        JOB.ADD q z ID c DEDUP other WITHSTATUS => ["c", "added"]
        JOB.ADD q y ID a REPLACE DEBOUNCE k 10 WITHSTATUS => ["a", "replaced"]
        JOB.GET q b => nil
        """);
  }

  @Test
  void replacementDoesNotRunAThrottledJobTwiceInItsPeriod() {
    jobs.expect(
        """
        JOB.ADD q x ID a THROTTLE k 100
        JOB.ADD q y ID a THROTTLE k 100 REPLACE WITHSTATUS => ["a", "replaced"]
        JOB.TAKE q => [["a", "<a>", "", "y", 1]]
        JOB.DONE q a <a> => OK
        JOB.ADD q z ID a THROTTLE k 100 REPLACE WITHSTATUS => ["a", "throttled"]
        JOB.ADD q unrelated ID a REPLACE => "a"
        JOB.ADD q x ID b DEBOUNCE k 10 => "b"
        JOB.GET q a => ..."payload": "unrelated"...
        """);
  }

  @Test
  void replacementJoinsItsGroupAtTheBackAndFreesTheSlot() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a GROUP g JOB x ID b GROUP g
        JOB.TAKE q => [["a", "<a>", "", "x", 1]]
        JOB.SNOOZE q a <a> 1000 => OK
        JOB.ADD q y ID a GROUP g REPLACE => "a"
        JOB.TAKE q COUNT 2 => [["b", "<b>", "", "x", 1]]
        JOB.DONE q b <b> => OK
        JOB.TAKE q COUNT 2 => [["a", "<a>", "", "y", 1]]
        """);
  }

  @Test
  void replacementKeepsItsPlaceInAFlow() {
    jobs.expect(
        """
        FLOW.ADD 2 p q JOB p 0 x ID root JOB q 1 x ID one JOB q 1 x ID two
        JOB.TAKE q => [["one", "<one>", "", "x", 1]]
        JOB.DONE q one <one> RESULT first => OK
        JOB.ADD p y ID root REPLACE DELAY 50 => "root"
        JOB.ADD q y ID two REPLACE => "two"
        JOB.GET p root => ..."state": "waiting-children"...
        JOB.TAKE q => [["two", "<two>", "", "y", 1]]
        JOB.DONE q two <two> RESULT second => OK
        JOB.TAKE p => []
        +50
        JOB.TAKE p => [["root", "<root>", "", "y", 1]]
        JOB.CHILDREN p root => [0, [["q", "one", "completed", "first"], ["q", "two", "completed", "second"]]]
        """);
  }

  @Test
  void generatedIdCanBeReplacedOnceItHasBeenMade() {
    jobs.expect(
        """
        JOB.ADD q x ID @1 REPLACE => -ERR an ID of @ and digits is kept for generated ids
        EXISTS q => 0
        JOB.ADD q x => "@1"
        JOB.ADD q y ID @1 REPLACE WITHSTATUS => ["@1", "replaced"]
        JOB.REMOVE q @1 => 1
        JOB.ADD q y ID @1 REPLACE WITHSTATUS => ["@1", "added"]
        JOB.MADD q JOB x ID a JOB y ID @2 REPLACE => -ERR an ID of @ and digits is kept for generated ids
        JOB.GET q a => nil
        JOB.ADD q x REPLACE => -ERR REPLACE needs the ID of the job to replace
        FLOW.ADD 1 q JOB q 0 x ID r REPLACE => -ERR REPLACE does not go with FLOW.ADD...
        """);
  }
}
