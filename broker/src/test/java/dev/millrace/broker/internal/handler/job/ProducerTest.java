package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** Resending adds that name their producer. Closing a transcript checks replay and snapshots. */
class ProducerTest {
  private static final String FORGETFUL = "QUEUE.CONFIG q keep-completed 0 resend-ids 0";
  private static final int BATCH = 1000;

  @Test
  void resendAfterMoreJobsThanAnyTombstonesCoverAddsNothing() {
    try (Broker broker =
        Broker.builder().clock(new ManualClock(Instant.EPOCH.plusSeconds(1))).build()) {
      Object[] first = {"q", "x", "ID", "own", "PRODUCER", "slow", 1, 1, "WITHSTATUS"};
      broker.call("JOB.ADD", first);
      work(broker, 1);
      for (int serial = 1; serial <= 260_000; serial += BATCH) {
        List<Object> add = new ArrayList<>(List.of("q"));
        for (int i = 0; i < BATCH; i++) {
          add.addAll(List.of("JOB", "x"));
        }
        add.addAll(List.of("PRODUCER", "fast", serial, serial));
        broker.call("JOB.MADD", add.toArray());
        work(broker, BATCH);
      }
      assertThat(broker.call("JOB.AWAIT", "q", "own")).hasToString("[\"unknown\", nil]");
      assertThat(broker.call("JOB.ADD", first)).hasToString("[\"own\", \"added\"]");
      assertThat(broker.call("JOB.TAKE", "q").asList()).isEmpty();

      // A quarter of a million trimmed jobs are still known, for a few bytes each.
      assertThat(broker.call("JOB.AWAIT", "q", "fast:10000")).hasToString("[\"completed\", nil]");
      assertThat(broker.call("MEMORY", "USAGE", "q").asLong()).isLessThan(2_000_000);
    }
  }

  private static void work(Broker broker, int count) {
    List<Object> ack = new ArrayList<>(List.of("q"));
    for (Reply job : broker.call("JOB.TAKE", "q", "COUNT", count).asList()) {
      ack.addAll(
          List.of("DONE", job.asList().get(0).asString(), job.asList().get(1).asString(), ""));
    }
    assertThat(broker.call("JOB.ACK", ack.toArray()).asList()).hasSize(count);
  }

  @Test
  void aProducerIsRememberedForAsLongAsItAsks() {
    ManualClock clock = new ManualClock(Instant.EPOCH.plusSeconds(1));
    try (Broker broker = Broker.builder().clock(clock).build()) {
      Object[] add = {"q", "x", "PRODUCER", "p", 1, 1, "REMEMBER", Duration.ofDays(2).toMillis()};
      broker.call("JOB.ADD", add);
      broker.call("JOB.REMOVE", "q", "p:1");

      clock.advance(Duration.ofDays(1));
      broker.call("JOB.ADD", add);
      assertThat(broker.call("JOB.GET", "q", "p:1").isNil()).isTrue();

      clock.advance(Duration.ofDays(2));
      broker.call("JOB.ADD", add);
      assertThat(broker.call("JOB.GET", "q", "p:1").isNil()).isFalse();
    }
  }

  @Test
  void lateOrRefusedSerialIsStillAdded() {
    run(
        """
        JOB.ADD q x PRODUCER p 3 1 => "p:3"
        JOB.ADD q x PRIORITY high PRODUCER p 2 1 => -ERR PRIORITY...
        JOB.ADD q x PRODUCER p 1 1 WITHSTATUS => ["p:1", "added"]
        JOB.ADD q x PRODUCER p 2 1 WITHSTATUS => ["p:2", "added"]
        JOB.MADD q JOB x JOB x JOB x PRODUCER p 2 1 => ["p:2", "p:3", "p:4"]
        QUEUE.DRAIN q => 4
        """);
  }

  @Test
  void fullBrokerAnswersAResendAndLeavesARefusedSerialFree() {
    try (Transcript jobs = new Transcript(TestBroker.withoutBlocks())) {
      jobs.expect("CONFIG SET maxmemory 2mb\nJOB.ADD q x PRODUCER p 1 1\nQUEUE.DRAIN q => 1");
      String add = "JOB.ADD q " + "x".repeat(50_000) + " WITHSTATUS PRODUCER p %d 1";
      int serial = 2;
      while (!jobs.run(add.formatted(serial)).startsWith("-OOM")) {
        assertThat(++serial).isLessThan(100);
      }
      jobs.expect(add.formatted(2) + " => [\"p:2\", \"added\"]");
      jobs.expect("JOB.ADD q x PRODUCER p 1 1 => \"p:1\"\nQUEUE.DRAIN q => " + (serial - 2));
      jobs.expect(add.formatted(serial + 1));
      jobs.expect(add.formatted(serial) + " => [\"p:" + serial + "\", \"added\"]");
      jobs.expect("QUEUE.DRAIN q => 2");
    }
  }

  @Test
  void serialThatItsProducerGaveUpIsRefusedAloud() {
    run(
        """
        JOB.ADD q x PRODUCER p 5 5 => "p:5"
        JOB.ADD q x PRODUCER p 4 4 => -STALE the producer has said that it awaits no serial below 5
        FLOW.ADD 1 q JOB q 0 x PRODUCER p 4 4 => -STALE...
        JOB.ADD q x PRODUCER p 6 7 => -ERR the oldest serial must be an integer from 1 to 6
        JOB.ADD q x PRODUCER p 6 6 PRODUCER p 7 6 => -ERR a command has at most one PRODUCER
        JOB.ADD q x PRODUCER %s 1 1 => -ERR PRODUCER takes at most 100 bytes
        QUEUE.DRAIN q => 1
        """
            .formatted("p".repeat(101)));
  }

  @Test
  void resentReplacementNeitherRunsTwiceNorUndoesANewerOne() {
    run(
        FORGETFUL,
        """
        JOB.ADD q x ID a
        JOB.ADD q old ID a REPLACE PRODUCER p 1 1 WITHSTATUS => ["a", "replaced"]
        JOB.ADD q new ID a REPLACE PRODUCER other 1 1 => "a"
        JOB.ADD q old ID a REPLACE PRODUCER p 1 1 WITHSTATUS => ["a", "replaced"]
        JOB.TAKE q => [["a", "<a>", "", "new", 1]]
        JOB.ADD q late ID a REPLACE PRODUCER p 2 1 => nil
        JOB.DONE q a <a> => OK
        JOB.ADD q new ID a REPLACE PRODUCER other 1 1 => "a"
        JOB.ADD q late ID a REPLACE PRODUCER p 2 1 => nil
        JOB.TAKE q => []
        """);
  }

  @Test
  void resentFlowGetsItsFirstAnswer() {
    String added =
        """
        FLOW.ADD 2 q r JOB q 0 x JOB r 1 x ID c JOB r 1 x PRODUCER p 1 1 WITHSTATUS => [["p:1", "added"], ["c", "added"], ["p:1.3", "added"]]
        """;
    String refused =
        """
        FLOW.ADD 1 q JOB q 0 x ID p:1 JOB q 1 x PRODUCER p 2 1 WITHSTATUS => [["p:1", "exists"], [nil, "exists"]]
        """;
    run(
        added,
        refused,
        "JOB.REMOVE q p:1 => 1\nDEL r",
        added,
        refused,
        "EXISTS r => 0\nJOB.TAKE q => []");
  }

  @Test
  void trimmedJobStillAnswersItsHolderAndThoseWhoAwaitIt() {
    run(
        """
        QUEUE.CONFIG q keep-completed 0 keep-failed 0 resend-window 5000
        JOB.MADD q JOB x JOB x JOB x JOB x JOB x PRODUCER p 1 1
        JOB.REMOVE q p:4 => 1
        JOB.TAKE q COUNT 4 LEASE 1000 => [["p:1", "<a>", ...], ["p:2", "<b>", ...], ["p:3", "<c>", ...], ["p:5", "<lost>", "", "x", 1]]
        JOB.ACK q DONE p:1 <a> "" DONE p:2 <b> result FATAL p:3 <c> reason => [OK, OK, OK]
        +1000
        JOB.TAKE q => [["p:5", "<e>", "", "x", 1]]
        JOB.DONE q p:5 <e> => OK
        JOB.ACK q DONE p:1 <a> "" DONE p:2 <b> result FATAL p:3 <c> reason => [OK, OK, OK]
        JOB.ACK q FAIL p:1 <a> late DONE p:5 <lost> "" => [STALE, STALE]
        JOB.AWAIT q p:1 => ["completed", nil]
        JOB.AWAIT q p:2 => ["completed", "result"]
        JOB.AWAIT q p:3 => ["failed", "reason"]
        JOB.AWAIT q p:4 => ["unknown", nil]
        JOB.AWAIT q p:01 => ["unknown", nil]
        JOB.ADD q x ID p:1 WITHSTATUS => ["p:1", "exists"]
        +4000
        JOB.AWAIT q p:1 => ["unknown", nil]
        """);
  }

  @Test
  void markLastsThroughRestartAndRestoreUntilTheWindowEnds() {
    try (Transcript jobs = new Transcript()) {
      jobs.expect(
          """
          QUEUE.CONFIG q keep-completed 0 keep-events 0
          JOB.MADD q JOB x DEDUP k JOB x DEDUP k PRODUCER p 1 1 => ["p:1", "p:1"]
          JOB.TAKE q => [["p:1", "<t>", "", "x", 1]]
          JOB.DONE q p:1 <t> => OK
          """);
      jobs.broker.restart(Duration.ofMillis(119_999));
      jobs.broker.call("RESTORE", "copy", 0, jobs.broker.call("DUMP", "q").asBytes());
      long remembering = Long.parseLong(jobs.run("MEMORY USAGE q"));
      for (String queue : List.of("q", "copy")) {
        jobs.expect(
            """
            JOB.MADD %1$s JOB x DEDUP k JOB x DEDUP k PRODUCER p 1 1 => ["p:1", "p:1"]
            JOB.AWAIT %1$s p:1 => ["completed", nil]
            JOB.TAKE %1$s => []
            """
                .formatted(queue));
      }
      jobs.expect("+1");
      assertThat(Long.parseLong(jobs.run("MEMORY USAGE q"))).isLessThan(remembering);
      jobs.expect("JOB.ADD q x PRODUCER p 1 1\nQUEUE.DRAIN q => 1");
    }
  }

  /** The model is a second broker, which gets each command once, as it first arrives. */
  @Property(tries = 30, seed = "14")
  void anyLossDelayAndRepeatHasTheEffectOfOneArrival(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    String[] kinds = {
      "", "", "", "DEDUP k", "THROTTLE t 9", "DEBOUNCE d 0", "ID a", "ID a REPLACE"
    };
    try (Transcript real = new Transcript();
        Transcript model = new Transcript()) {
      real.expect(FORGETFUL);
      model.expect(FORGETFUL);
      TreeMap<Integer, String> awaited = new TreeMap<>();
      Map<Integer, String> answers = new HashMap<>();
      int next = 1;
      for (int step = 0; step < 300; step++) {
        if (awaited.size() < 2 || random.nextInt(4) == 0) {
          int first = next;
          StringBuilder add = new StringBuilder("JOB.MADD q");
          for (int left = random.nextInt(1, 4); left > 0; left--) {
            add.append(" JOB n").append(next++).append(' ');
            add.append(kinds[random.nextInt(kinds.length)]);
          }
          int oldest = awaited.isEmpty() ? first : awaited.firstKey();
          awaited.put(first, add + " WITHSTATUS PRODUCER p " + first + " " + oldest);
        }
        int serial = List.copyOf(awaited.keySet()).get(random.nextInt(awaited.size()));
        String add = awaited.getOrDefault(serial, "");
        String first = answers.computeIfAbsent(serial, unused -> model.run(add));
        assertThat(real.run(add)).startsWith("[[").isEqualTo(first);
        if (random.nextInt(3) == 0) {
          awaited.remove(serial);
        }
        if (step % 7 == 0) {
          assertThat(completeAll(real)).isEqualTo(completeAll(model));
        }
        if (step == 100) {
          real.broker.beginSnapshot();
        }
      }
      assertThat(real.run("QUEUE.INFO q")).isEqualTo(model.run("QUEUE.INFO q"));
    }
  }

  private static String completeAll(Transcript jobs) {
    String ids = jobs.take("q COUNT 100");
    for (String id : ids.isEmpty() ? new String[0] : ids.split(" ", -1)) {
      jobs.expect("JOB.DONE q %1$s <%1$s> => OK".formatted(id));
    }
    jobs.expect("+3");
    return ids;
  }

  private static void run(String... scripts) {
    try (Transcript jobs = new Transcript()) {
      List.of(scripts).forEach(jobs::expect);
    }
  }
}
