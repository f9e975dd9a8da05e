package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JobAdminTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void dedupHoldsUntilTheJobFinishesAndAgainWhenItIsRetried() {
    jobs.expect(
        """
        JOB.ADD q one DEDUP k => "@1"
        JOB.TAKE q => [["@1", "<t>", "", "one", 1]]
        JOB.ADD q two DEDUP k => "@1"
        JOB.FAIL q @1 <t> no => OK
        JOB.RETRY q @1 => 1
        JOB.ADD q two DEDUP k => "@1"
        JOB.REMOVE q @1 => 1
        JOB.ADD q two DEDUP k => "@2"
        QUEUE.EVENTS q 0 ONLY deduplicated COUNT 1 => [3, 0, [[3, 1893456000000, "deduplicated", "@1", "k"]]]
        """);
  }

  @Test
  void throttleHoldsForItsTimeWhateverBecomesOfTheJob() {
    jobs.expect(
        """
        JOB.ADD q x THROTTLE k 100 => "@1"
        JOB.CANCEL q @1 => 1
        +99
        JOB.ADD q x THROTTLE k 100 => "@1"
        +1
        JOB.ADD q x THROTTLE k 100 => "@2"
        +5000
        """);
  }

  @Test
  void debounceReplacesOnlyAJobThatHasNotStarted() {
    jobs.expect(
        """
        JOB.ADD q one ID a DEBOUNCE k 100 => "a"
        +60
        JOB.ADD q two ID b DEBOUNCE k 100 => "b"
        JOB.ADD q one ID a DEBOUNCE k 100 => "a"
        JOB.AWAIT q a => ["unknown", nil]
        +99
        JOB.TAKE q => []
        +1
        JOB.TAKE q COUNT 2 => [["b", "<b>", "", "two", 1]]
        JOB.ADD q three ID c DEBOUNCE k 100 => "c"
        JOB.DONE q b <b> => OK
        JOB.ADD q four DEDUP k => "c"
        """);
  }

  @Test
  void changesApplyOnlyInTheirStates() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID run JOB x ID a JOB x ID b JOB x ID later DELAY 500
        JOB.TAKE q => [["run", "<run>", "", "x", 1]]
        JOB.REMOVE q run => 0
        JOB.UPDATE q run PRIORITY 1 => 0
        JOB.RETRY q a => 0
        JOB.PROMOTE q a => 0
        JOB.CANCEL q missing => 0
        JOB.CANCEL q run => 1
        JOB.CANCEL q run => 0
        JOB.UPDATE q run DELAY 5 => 0
        JOB.UPDATE q run PAYLOAD mended => 1
        JOB.RETRY q run => 1
        JOB.UPDATE q b PRIORITY -1 PAYLOAD y => 1
        JOB.UPDATE q a AT 1893456000050 => 1
        JOB.PROMOTE q later => 1
        JOB.TAKE q COUNT 9 => [["b", "<b>", "", "y", 1], ["run", "<run>", "", "mended", 1], ["later", "<l>", "", "x", 1]]
        +50
        JOB.TAKE q => [["a", "<a>", "", "x", 1]]
        """);
  }

  @Test
  void sweepsStopAtTheirLimit() {
    jobs.expect(
        """
        JOB.MADD q JOB x JOB x GROUP g JOB x JOB x DELAY 9 JOB x DELAY 9 JOB x DELAY 9
        QUEUE.PROMOTE q LIMIT 1 => 1
        QUEUE.DRAIN q LIMIT 2 => 2
        QUEUE.DRAIN q DELAYED LIMIT 3 => 3
        QUEUE.CLEAN q delayed => 1
        QUEUE.GROUPS q => [0, []]
        JOB.MADD q JOB x ID a JOB x ID b JOB x ID c
        JOB.TAKE q COUNT 3 => [["a", "<a>"...["b", "<b>"...["c", "<c>"...
        JOB.FAIL q a <a> no
        +100
        JOB.ACK q FAIL b <b> no FAIL c <c> no
        QUEUE.CLEAN q failed AGE 100 => 1
        QUEUE.RETRY q LIMIT 1 => 1
        QUEUE.COUNTS q => {"waiting": 1, "delayed": 0, "active": 0, "waiting-children": 0, "completed": 0, "failed": 1, "cancelled": 0}
        QUEUE.CLEAN q active => -ERR active jobs cannot be cleaned; cancel them first
        QUEUE.CLEAN q waiting AGE 5 => -ERR AGE is for completed, failed and cancelled jobs
        QUEUE.RETRY q LIMIT 10001 => -ERR LIMIT must be an integer from 1 to 10000
        """);
  }

  @Test
  void pausedQueueTakesJobsAndHandsOutNone() {
    jobs.expect(
        """
        QUEUE.PAUSE q => OK
        JOB.MADD q JOB x JOB x
        JOB.TAKE q => []
        QUEUE.INFO q => {"paused": 1, "total-added": 2..."next-created-at": 1893456000000, "concurrency": nil...
        QUEUE.RESUME q => OK
        JOB.TAKE q => [["@1"...
        QUEUE.PAUSE q FOR 100 => OK
        """);
    CompletableFuture<Reply> taker = jobs.broker.start("JOB.TAKE q BLOCK 0");
    jobs.expect("+99");
    assertThat(taker).isNotDone();
    jobs.expect("+1");
    assertThat(taker.join().asList()).hasSize(1);
  }

  @Test
  void concurrencyAndRateAreSharedByAllWorkers() {
    jobs.expect(
        """
        QUEUE.CONFIG q concurrency 2 rate-limit 3 rate-period 1000
        JOB.MADD q JOB x ID a JOB x ID b JOB x ID c JOB x ID d
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("a b");
    jobs.expect("JOB.ACK q DONE a <a> r DONE b <b> r");
    assertThat(jobs.take("q COUNT 9")).isEqualTo("c");
    jobs.broker.restart(Duration.ofMillis(999));
    CompletableFuture<Reply> taker = jobs.broker.start("JOB.TAKE q BLOCK 0");
    assertThat(taker).isNotDone();
    jobs.expect("+1");
    assertThat(taker.join().asList()).hasSize(1);
  }

  @Test
  void listingPagesByStateAndName() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID g GROUP k JOB x ID a NAME n JOB x ID b JOB x ID c NAME n
        JOB.LIST q waiting COUNT 2 => [2, [{"id": "a"...}, {"id": "b"...}]]
        JOB.LIST q waiting FROM 2 => [0, [{"id": "c"...}, {"id": "g"...}]]
        JOB.LIST q WAITING NAME n REV COUNT 1 => [2, [{"id": "c", "name": "n", "payload": "x", "state": "waiting", "priority": 0, "attempts": 1, "failures": 0, "stalls": 0, "created-at": 1893456000000}]]
        JOB.LIST q waiting FROM 2147483647 => [0, []]
        JOB.LIST missing failed => [0, []]
        """);
  }

  @Test
  void finishedJobsAreTrimmedByCountAndAgeAndFailedOnesStayByDefault() {
    for (int i = 0; i < 1100; i++) {
      jobs.expect("JOB.MADD q JOB x ID good%d JOB x ID bad%d".formatted(i, i));
      jobs.take("q COUNT 2");
      jobs.expect("JOB.ACK q DONE good%1$d <good%1$d> r FAIL bad%1$d <bad%1$d> no".formatted(i));
    }
    jobs.expect(
        """
        +86400000
        QUEUE.COUNTS q => ..."completed": 1000, "failed": 1100, "cancelled": 0}
        QUEUE.CONFIG q keep-completed 2 keep-failed-age 86400001
        +0
        QUEUE.COUNTS q => ..."completed": 2, "failed": 1100, "cancelled": 0}
        +1
        QUEUE.COUNTS q => ..."completed": 2, "failed": 0, "cancelled": 0}
        QUEUE.INFO q => ..."total-added": 2200, "total-completed": 1100, "total-failed": 1100...
        """);
  }

  @Test
  void eventLogIsBoundedAndSaysWhatWasMissed() {
    jobs.expect(
        """
        QUEUE.CONFIG q keep-events 2
        JOB.MADD q JOB x NAME a JOB x NAME b JOB x NAME c
        QUEUE.EVENTS q 0 COUNT 1 => [2, 1, [[2, 1893456000000, "added", "@2", "b"]]]
        QUEUE.EVENTS q 99 ONLY failed BLOCK 0 => [3, 1, []]
        QUEUE.EVENTS q $ => [3, 0, []]
        QUEUE.CONFIG q keep-event-bytes 20
        QUEUE.EVENTS q 1 => [3, 1, [[3...
        QUEUE.EVENTS q 0 ONLY added,born => -ERR unknown event type 'born'
        """);
    CompletableFuture<Reply> reader = jobs.broker.start("QUEUE.EVENTS q $ BLOCK 50 ONLY failed");
    jobs.expect("JOB.ADD q x\n+50");
    assertThat(reader.join()).hasToString("[4, 0, []]");
  }

  @Test
  void awaitingEndsWithTheJobOrItsQueue() {
    jobs.expect("JOB.MADD q JOB x ID a JOB x ID b JOB x ID c\nJOB.AWAIT q a => nil");
    CompletableFuture<Reply> done = jobs.broker.start("JOB.AWAIT q a BLOCK 0");
    CompletableFuture<Reply> late = jobs.broker.start("JOB.AWAIT q b BLOCK 10");
    CompletableFuture<Reply> deleted = jobs.broker.start("JOB.AWAIT q c BLOCK 0");
    jobs.take("q");
    jobs.expect("JOB.DONE q a <a> RESULT r\n+10\nDEL q => 1");
    assertThat(List.of(done.join(), late.join(), deleted.join()))
        .hasToString("[[\"completed\", \"r\"], nil, [\"unknown\", nil]]");
  }

  @Test
  void queueIsAKeyLikeAnyOther() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a GROUP g JOB x ID b GROUP g JOB x ID c DELAY 100
        JOB.TAKE q => [["a", "<a>", "", "x", 1]]
        COPY q copy => 1
        RENAME q r => OK
        JOB.DONE r a <a> => OK
        JOB.TAKE r => [["b"...
        JOB.TAKE copy => []
        MOVE r 1 => 1
        SWAPDB 0 1 => OK
        +100
        JOB.TAKE r => [["c"...
        SCAN 0 TYPE queue => ["0", ["r"]]
        PEXPIRE r 5 => 1
        +5
        EXISTS r => 0
        """);
  }

  @Test
  void transactionsAndScriptsNeverBlock() {
    jobs.expect(
        """
        MULTI
        JOB.TAKE q BLOCK 0
        JOB.ADD q x
        QUEUE.EVENTS q $ BLOCK 0
        JOB.AWAIT q @1 BLOCK 0
        EXEC => [[], "@1", [1, 0, []], nil]
        EVAL "local j = redis.call('JOB.TAKE', KEYS[1], 'BLOCK', 0)[1] return redis.call('JOB.DONE', KEYS[1], j[1], j[2], 'RESULT', j[4])" 1 q => OK
        JOB.AWAIT q @1 => ["completed", "x"]
        """);
  }
}
