package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeliveryTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void jobsGoByPriorityThenInOrderWithLifoFirst() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a JOB x ID b JOB x ID c LIFO JOB x ID d LIFO
        JOB.MADD q JOB x ID last PRIORITY 2097151 JOB x ID first PRIORITY -2097151 LIFO
        TYPE q => queue
        """);
    assertThat(jobs.take("q COUNT 9")).isEqualTo("first d c a b last");
  }

  @Test
  void lapsedLeaseRedeliversOnceAndTheOldHolderIsRefused() {
    jobs.expect(
        """
        JOB.MADD q JOB one ID a NAME n JOB two ID b
        JOB.TAKE q LEASE 100 => [["a", "<old>", "n", "one", 1]]
        +99
        QUEUE.COUNTS q => {"waiting": 1, "delayed": 0, "active": 1...
        +1
        JOB.TAKE q COUNT 5 => [["a", "<new>", "n", "one", 1], ["b", "<b>", "", "two", 1]]
        JOB.TAKE q => []
        JOB.DONE q a <old> => -STALE the token no longer holds the job
        JOB.EXTEND q a <old> 5 => -STALE the token no longer holds the job
        JOB.DONE q a nonsense => -STALE the token no longer holds the job
        JOB.DONE q a <new> RESULT fine => OK
        JOB.GET q a => ..."state": "completed"..."failures": 0, "stalls": 1..."result": "fine"}
        """);
  }

  @Test
  void extendingAndRenewingMoveTheLease() {
    jobs.expect("JOB.MADD q JOB x ID a JOB x ID b");
    jobs.take("q COUNT 2 LEASE 100");
    jobs.expect(
        """
        JOB.EXTEND q a <a> 500 => OK
        JOB.RENEW q 200 b <b> gone 1 => [OK, STALE]
        +199
        JOB.TAKE q => []
        +1
        JOB.TAKE q COUNT 2 => [["b", "<b>", "", "x", 1]]
        JOB.GET q a => ..."lease-until": 1893456000500}
        """);
  }

  @Test
  void activeJobsGetOneFreshLeaseAfterARestart() {
    jobs.expect("JOB.MADD q JOB x ID a JOB x ID b");
    jobs.take("q COUNT 2 LEASE 1000");
    jobs.broker.restart(Duration.ofHours(1));
    jobs.expect(
        """
        JOB.GET q b => ..."lease-until": 1893459601000}
        +999
        JOB.TAKE q => []
        JOB.DONE q a <a> => OK
        +1
        JOB.TAKE q => [["b", "<b>", "", "x", 1]]
        """);
  }

  @Test
  void jobThatKeepsStallingFails() {
    jobs.expect(
        """
        QUEUE.CONFIG q max-stalls 1
        JOB.ADD q x ID a ATTEMPTS 5
        JOB.TAKE q LEASE 10
        +10
        JOB.TAKE q LEASE 10
        +10
        JOB.AWAIT q a => ["failed", "stalled too often"]
        """);
  }

  @Test
  void failuresBackOffUntilTheAttemptsAreUsed() {
    jobs.expect(
        """
        JOB.ADD q x ID a ATTEMPTS 5 BACKOFF EXPONENTIAL 100 MAXBACKOFF 300
        JOB.TAKE q => [["a", "<t>", "", "x", 1]]
        JOB.FAIL q a <t> one => OK
        JOB.GET q a => ..."state": "delayed"..."due-at": 1893456000100..."error": "one"}
        +100
        JOB.TAKE q => [["a", "<t>", "", "x", 2]]
        JOB.FAIL q a <t> two => OK
        +199
        JOB.TAKE q => []
        +1
        JOB.TAKE q => [["a", "<t>", "", "x", 3]]
        JOB.FAIL q a <t> three => OK
        JOB.GET q a => ..."due-at": 1893456000600...
        +300
        JOB.TAKE q => [["a", "<t>", "", "x", 4]]
        JOB.FAIL q a <t> four DELAY 0 => OK
        JOB.TAKE q => [["a", "<t>", "", "x", 5]]
        JOB.FAIL q a <t> five => OK
        JOB.AWAIT q a => ["failed", "five"]
        """);
  }

  @Test
  void jitterShortensPausesByUpToItsShare() {
    Set<Long> pauses = new HashSet<>();
    for (int i = 0; i < 30; i++) {
      jobs.expect("JOB.ADD q x ID j%d ATTEMPTS 2 BACKOFF FIXED 1000 JITTER 25".formatted(i));
      String id = jobs.take("q");
      jobs.expect("JOB.FAIL q %s <%s> no".formatted(id, id));
      pauses.add(
          jobs.broker.call("JOB.GET", "q", id).asMap().get("due-at").asLong()
              - Transcript.START_MILLIS);
    }
    assertThat(pauses).hasSizeGreaterThan(10).allMatch(pause -> pause >= 750 && pause <= 1000);
  }

  @Test
  void oneAcknowledgementCarriesEveryOutcomeAndMayBeResent() {
    for (String id : List.of("a", "b", "c", "d", "e")) {
      jobs.expect("JOB.ADD q x ATTEMPTS 2 ID " + id);
    }
    jobs.take("q COUNT 5");
    String ack =
        "JOB.ACK q DONE a <a> \"\" FAIL b <b> no FATAL c <c> never SNOOZE d <d> 50 SNOOZE e <e> 0 => [OK, OK, OK, OK, OK]";
    jobs.expect(ack);
    jobs.expect(ack);
    jobs.expect(
        """
        JOB.FAIL q a <a> late => -STALE the token no longer holds the job
        JOB.AWAIT q a => ["completed", nil]
        JOB.AWAIT q c => ["failed", "never"]
        JOB.TAKE q COUNT 5 => [["e", "<e>", "", "x", 1], ["b", "<b>", "", "x", 2]]
        +50
        JOB.TAKE q => [["d", "<d>", "", "x", 1]]
        """);
  }

  @Test
  void timeoutEndsAnAttemptHoweverItsLeaseIsRenewed() {
    jobs.expect(
        """
        JOB.ADD q x ID a TIMEOUT 100 ATTEMPTS 2
        JOB.TAKE q LEASE 60 => [["a", "<first>", "", "x", 1]]
        +50
        JOB.EXTEND q a <first> 1000 => OK
        +50
        JOB.TAKE q => [["a", "<second>", "", "x", 2]]
        JOB.RENEW q 10 a <first> => [TIMEOUT]
        +100
        JOB.DONE q a <second> => -STALE the job timed out
        JOB.AWAIT q a => ["failed", "timed out"]
        """);
  }

  @Test
  void resendsAreHarmlessAfterTrimmingUntilTheWindowEnds() {
    jobs.expect(
        """
        QUEUE.CONFIG q keep-completed 0 resend-window 5000
        JOB.ADD q x ID a
        JOB.TAKE q => [["a", "<t>", "", "x", 1]]
        JOB.DONE q a <t> RESULT r => OK
        """);
    jobs.broker.restart(Duration.ofMillis(4999));
    jobs.expect(
        """
        JOB.GET q a => nil
        JOB.DONE q a <t> RESULT r => OK
        JOB.ADD q x ID a => "a"
        JOB.TAKE q => []
        JOB.AWAIT q a => ["completed", "r"]
        +1
        JOB.AWAIT q a => ["unknown", nil]
        JOB.ADD q y ID a => "a"
        JOB.TAKE q => [["a", "<t>", "", "y", 1]]
        """);
  }

  @Test
  void exactlyTheLatestTrimmedIdsAreRemembered() {
    jobs.expect("QUEUE.CONFIG q keep-completed 0 resend-ids 300");
    for (int i = 0; i < 1000; i++) {
      jobs.expect("JOB.ADD q x ID j%1$d\nJOB.CANCEL q j%1$d => 1".formatted(i));
      if (i == 800) {
        jobs.broker.beginSnapshot();
      }
    }
    for (int kept : new int[] {300, 10}) {
      jobs.expect("QUEUE.CONFIG q resend-ids " + kept + "\n+0");
      for (int i = 0; i < 1000; i++) {
        assertThat(jobs.run("JOB.AWAIT q j" + i))
            .contains(i < 1000 - kept ? "unknown" : "cancelled");
      }
    }
  }

  @Test
  void resentTakeGetsItsJobsAgain() {
    jobs.expect("JOB.MADD q JOB x ID a JOB x ID b JOB x ID c");
    assertThat(jobs.take("q COUNT 2 HOLDER w SERIAL 7")).isEqualTo("a b");
    jobs.expect("JOB.DONE q a <a> => OK");
    jobs.broker.restart(Duration.ofSeconds(1));
    jobs.expect(
        """
        JOB.TAKE q COUNT 2 HOLDER w SERIAL 7 => [["b", "<again>", "", "x", 1]]
        JOB.RENEW q 10 b <b> b <again> => [OK, OK]
        JOB.TAKE q COUNT 2 HOLDER w SERIAL 8 => [["c", "<c>", "", "x", 1]]
        JOB.GET q c => ..."holder": "w"...
        """);
  }

  @Test
  void blockedTakersAreServedInOrderAndHoldUpNoReader() {
    CompletableFuture<Reply> first = jobs.broker.start("JOB.TAKE q BLOCK 0");
    CompletableFuture<Reply> second = jobs.broker.start("JOB.TAKE q BLOCK 0");
    CompletableFuture<Reply> third = jobs.broker.start("JOB.TAKE q BLOCK 200");
    CompletableFuture<Reply> reader = jobs.broker.start("QUEUE.EVENTS q $ BLOCK 0 ONLY active");
    jobs.expect("JOB.MADD q JOB x ID a JOB x ID b DELAY 100");
    assertThat(first.join().toString()).startsWith("[[\"a\"");
    assertThat(reader.join()).hasToString("[3, 0, [[3, 1893456000000, \"active\", \"a\", nil]]]");
    jobs.expect("+100");
    assertThat(second.join().toString()).startsWith("[[\"b\"");
    jobs.expect("+100");
    assertThat(third.join()).hasToString("[]");
  }

  @Test
  void progressAndTheLatestLogLinesAreKept() {
    jobs.expect("JOB.ADD q x ID a");
    jobs.take("q");
    jobs.broker.beginSnapshot();
    jobs.expect(
        """
        JOB.PROGRESS q a <a> 40 => OK
        JOB.LOG q a <a> one two => OK
        JOB.LOGS q a => ["one", "two"]
        JOB.GET q a => ..."progress": "40", "log-lines": 2}
        JOB.LOG q a <a>%s => OK
        JOB.LOGS q a => ["two", "more", ...
        JOB.GET q a => ..."log-lines": 1000}
        JOB.LOGS q missing => []
        """
            .formatted(" more".repeat(999)));
  }

  @Test
  void longIdsAndBinaryPayloadsSurvive() {
    byte[] payload = {0, -1, '\r', '\n'};
    for (int length : new int[] {127, 128, 300}) {
      jobs.broker.call("JOB.ADD", "q", payload, "ID", "i".repeat(length));
    }
    jobs.broker.restart(Duration.ZERO);
    jobs.broker.beginSnapshot();
    assertThat(jobs.broker.call("JOB.TAKE", "q", "COUNT", 5).asList())
        .hasSize(3)
        .allMatch(job -> Arrays.equals(job.asList().get(3).asBytes(), payload));
  }

  @Test
  void badArgumentsAreNamedAndChangeNothing() {
    jobs.expect(
        """
        JOB.ADD q x PRIORITY 2097152 => -ERR PRIORITY must be an integer from -2097151 to 2097151
        JOB.ADD q x DELAY 9223372036854775807 => -ERR DELAY must be an integer from 0 to 253402300799999
        JOB.ADD q x DELAY => -ERR syntax error: an argument is missing at the end
        JOB.ADD q x SOON => -ERR syntax error at 'SOON'
        JOB.ADD q x ID @12 => -ERR an ID of @ and digits is kept for generated ids
        JOB.ADD q x ID "" => -ERR ID must not be empty
        JOB.ADD q x BACKOFF LINEAR 5 => -ERR unknown backoff 'LINEAR'
        JOB.ADD q x LIFO GROUP g => -ERR LIFO does not go with GROUP...
        JOB.ADD q x DEBOUNCE k 5 DELAY 5 => -ERR a job has at most one of DELAY, AT and DEBOUNCE
        JOB.ADD q x DEDUP k THROTTLE k 5 => -ERR a job has at most one of DEDUP, THROTTLE and DEBOUNCE
        JOB.MADD q JOB x JOB y ATTEMPTS 0 => -ERR ATTEMPTS must be...
        JOB.TAKE q SERIAL 1 => -ERR SERIAL needs a HOLDER
        QUEUE.CONFIG q concurrency 1 keep-events NONE => -ERR keep-events must be...
        QUEUE.CONFIG q colour 1 => -ERR unknown setting 'colour'
        JOB.LIST q asleep => -ERR unknown state 'asleep'
        JOB.TAKE q => []
        JOB.ACK q DONE a 1 r => [STALE]
        QUEUE.RESUME q => OK
        EXISTS q => 0
        job.add q x id a priority 1 => "a"
        JOB.TAKE q => [["a", "<a>", "", "x", 1]]
        JOB.ACK q DONE a <a> r MAYBE a <a> r => -ERR syntax error at 'MAYBE'
        JOB.GET q a => ..."state": "active"...
        SET s 1
        JOB.ADD s x => -WRONGTYPE...
        QUEUE.COUNTS s => -WRONGTYPE...
        GET q => -WRONGTYPE...
        """);
  }
}
