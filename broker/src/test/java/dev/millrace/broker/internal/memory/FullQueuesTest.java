package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.memory.SmallHeap.Held;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Job queues on a broker whose memory is full. */
class FullQueuesTest {
  private static final byte[] PAYLOAD = new byte[500];

  @AutoClose private final SmallHeap heap = new SmallHeap();
  private final TestBroker broker = heap.broker;

  @Test
  void manyFullQueuesDrain() {
    int added = heap.fill(i -> broker.call("JOB.ADD", "q" + i % 50, new byte[100]));
    int drained = 0;
    for (int queue = 0; queue < 50; queue++) {
      drained += heap.drain("q" + queue);
    }
    assertThat(drained).isEqualTo(added);
  }

  @Test
  void finishedWorkTakesNoRoomFromProducers() {
    int onEmptyBroker = heap.fill(i -> broker.call("JOB.ADD", "backlog", PAYLOAD));
    broker.call("FLUSHALL");
    for (int i = 0; i < 10_000; i++) {
      broker.call("JOB.ADD", "q" + i % 10, PAYLOAD);
      assertThat(heap.completes(heap.take("q" + i % 10), PAYLOAD)).isTrue();
      assertThat(heap.usedBytes()).isLessThan(SmallHeap.LIMIT_BYTES + 20_000);
    }
    assertThat(heap.count("q0", "completed")).isGreaterThan(50);
    assertThat(heap.fill(i -> broker.call("JOB.ADD", "backlog", PAYLOAD)))
        .isGreaterThan(onEmptyBroker * 9 / 10);
  }

  @Test
  void aBusyQueueLeavesTheHistoryOfAQuietOne() {
    broker.call("JOB.ADD", "quiet", "x", "ID", "a");
    heap.completes(heap.take("quiet"), new byte[] {'r'});
    for (int i = 0; i < 100; i++) {
      broker.call("JOB.ADD", "busy", new byte[100_000]);
      assertThat(heap.drain("busy")).isOne();
    }
    assertThat(heap.count("busy", "completed")).isBetween(10L, 40L);
    broker.expect("JOB.AWAIT quiet a => [\"completed\", \"r\"]");
  }

  @Test
  void aFreshResultOutlastsTheOldHistoryOfOtherQueues() {
    broker.run("JOB.ADD reports x ID warm");
    heap.drain("reports");
    for (int i = 0; i < 6000; i++) {
      broker.call("JOB.ADD", "q" + i % 50, new byte[500]);
      heap.drain("q" + i % 50);
    }
    broker.advance(Duration.ofMinutes(1));
    broker.run("JOB.ADD reports x ID fresh");

    assertThat(heap.completes(heap.take("reports"), new byte[100_000])).isTrue();

    assertThat(broker.call("JOB.AWAIT", "reports", "fresh").asList().get(1).asBytes())
        .hasSize(100_000);
  }

  @Test
  void cancelledJobsGiveWayAndFailedOnesStay() {
    broker.call("JOB.ADD", "q", "x", "ID", "failed");
    Held failing = heap.take("q");
    broker.call("JOB.FAIL", "q", failing.id(), failing.token(), "broken");
    for (int i = 0; i < 500; i++) {
      broker.call("JOB.ADD", "q", new byte[20_000], "ID", i);
      broker.call("JOB.CANCEL", "q", i);
    }
    heap.fill(i -> broker.call("RPUSH", "other", PAYLOAD));
    assertThat(heap.count("q", "cancelled")).isLessThan(10);
    assertThat(heap.count("q", "failed")).isOne();
  }

  @Test
  void largeResultsReplaceOlderOnes() {
    List<Held> held = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      broker.call("JOB.ADD", "q", "x");
      held.add(heap.take("q"));
    }
    heap.fill(i -> broker.call("RPUSH", "other", PAYLOAD));
    for (Held job : held) {
      assertThat(heap.completes(job, new byte[100_000])).isTrue();
      assertThat(broker.call("JOB.AWAIT", "q", job.id()).asList().get(1).asBytes())
          .hasSize(100_000);
    }
  }

  @Test
  void aResultThatCannotBeStoredLeavesTheJobHeld() {
    broker.call("JOB.ADD", "q", "x");
    Held job = heap.take("q");
    heap.fill(i -> broker.call("RPUSH", "other", PAYLOAD));
    assertThat(heap.completes(job, new byte[450_000])).isFalse();
    assertThat(heap.count("q", "active")).isOne();
    broker.call("DEL", "other");
    assertThat(heap.completes(job, new byte[450_000])).isTrue();
  }

  @Test
  void aBacklogThatOnlyFailsLeavesOtherQueuesServed() {
    addHealthyJobs();
    heap.fill(i -> broker.call("JOB.ADD", "failing", "x"));
    for (Held job = heap.take("failing"); job != null; job = heap.take("failing")) {
      heap.admits("JOB.FAIL", "failing", job.id(), job.token(), "broken");
    }
    assertThat(heap.count("failing", "waiting")).isPositive();
    assertThat(heap.drain("healthy")).isEqualTo(100);
    broker.call("QUEUE.CLEAN", "failing", "failed");
    assertThat(heap.take("failing")).isNotNull();
  }

  @Test
  void aFlowWhoseResultsDoNotFitDrainsAndItsParentReadsThemAll() {
    try (SmallHeap durable = new SmallHeap(TestBroker.spillingAt("0"))) {
      List<Object> flow =
          new ArrayList<>(List.of(2, "parents", "children", "JOB", "parents", 0, "p"));
      Collections.nCopies(1000, List.of("JOB", "children", 1, "c")).forEach(flow::addAll);
      durable.broker.call("FLOW.ADD", flow.toArray());
      for (int i = 0; i < 1000; i++) {
        Held child = durable.take("children");
        assertThat(durable.completes(child, resultOf(child.id()))).isTrue();
      }

      Held parent = durable.take("parents");
      assertThat(durable.broker.run("JOB.CHILDREN parents @1")).contains("read them in pages");
      int read = 0;
      do {
        List<Reply> page =
            durable
                .broker
                .call("JOB.CHILDREN", "parents", "@1", "FROM", read, "COUNT", 1000)
                .asList();
        for (Reply child : page.get(1).asList()) {
          assertThat(child.asList().get(3).asBytes()).isEqualTo(resultOf("@" + ++read));
        }
        assertThat(page.get(0).asLong()).isEqualTo(read % 1000);
      } while (read < 1000);
      assertThat(durable.completes(parent, PAYLOAD)).isTrue();
    }
  }

  private static byte[] resultOf(String id) {
    byte[] result = new byte[10_000];
    new Random(id.hashCode()).nextBytes(result);
    return result;
  }

  @Test
  void withoutADiskSuchAFlowLeavesOtherQueuesServed() {
    addHealthyJobs();
    List<Object> flow =
        new ArrayList<>(List.of(2, "parents", "children", "JOB", "parents", 0, "p"));
    Collections.nCopies(1000, List.of("JOB", "children", 1, "c")).forEach(flow::addAll);
    broker.call("FLOW.ADD", flow.toArray());
    for (Held job = heap.take("children"); job != null; job = heap.take("children")) {
      heap.completes(job, new byte[10_000]);
    }
    assertThat(heap.count("children", "active")).isPositive();
    assertThat(heap.drain("healthy")).isEqualTo(100);
  }

  @Test
  void aRunningJobMayAddAnother() {
    int added = heap.fill(i -> broker.call("JOB.ADD", "q", PAYLOAD));
    Held first = heap.take("q");
    assertThat(heap.admits("JOB.ADD", "next", "tiny")).isFalse();
    for (Held job = first; job != null; job = heap.take("q")) {
      broker.call("JOB.ADD", "next", "tiny", "FOLLOWUP");
      broker.call("JOB.DONE", "q", job.id(), job.token());
    }
    assertThat(heap.count("next", "waiting")).isEqualTo(added);
  }

  @Test
  void whatAddsNothingIsNotRefused() {
    String schedule = "SCHEDULE.SET q nightly EVERY 86400000 JOB report";
    String next = broker.run(schedule);
    broker.call("JOB.ADD", "q", "x", "ID", "known", "DEDUP", "d");
    heap.fill(i -> broker.call("JOB.ADD", "q", PAYLOAD));
    assertThat(broker.run(schedule)).isEqualTo(next);
    broker.expect(
        """
        JOB.ADD q x ID known => "known"
        JOB.ADD q y DEDUP d => "known"
        JOB.ADD q x ID known PRODUCER first 1 1 => "known"
        JOB.MADD q JOB y DEDUP d PRODUCER second 1 1 => ["known"]
        """);
    assertThat(heap.admits("JOB.ADD", "q", "x", "PRODUCER", "first", 2, 2)).isFalse();
    assertThat(heap.admits("SCHEDULE.SET", "q", "new", "EVERY", 1000, "JOB", "x")).isFalse();
  }

  @Test
  void eventsTakeNoMoreRoomForBeingWrittenOnAFullBroker() {
    heap.fill(i -> broker.call("JOB.ADD", "hog", PAYLOAD));
    for (int i = 0; i < 500; i++) {
      broker.call("JOB.ADD", "q", "x", "FOLLOWUP");
    }
    assertThat(broker.call("QUEUE.EVENTS", "q", 0, "COUNT", 1000).asList().get(2).asList())
        .hasSize(500);
  }

  @Test
  void anUnchangedScheduleIsSetWhileASnapshotKeepsMuchAlive() {
    String schedule = "SCHEDULE.SET q nightly EVERY 86400000 JOB report";
    String next = broker.run(schedule);
    heap.fill(i -> broker.call("RPUSH", "list", PAYLOAD));
    try (var unused = broker.journal().freeze()) {
      broker.call("LTRIM", "list", 3000, -1);
      heap.fill(i -> broker.call("RPUSH", "list", PAYLOAD));
      assertThat(broker.run(schedule)).isEqualTo(next);
    }
  }

  @Test
  void aTakeNearTheCeilingGetsFewerJobs() {
    heap.fill(i -> broker.call("JOB.ADD", "q", "x"));
    assertThat(broker.call("JOB.TAKE", "q", "COUNT", 10_000).asList()).hasSizeBetween(100, 3000);
    assertThat(broker.call("JOB.TAKE", "q", "COUNT", 10_000).asList()).isNotEmpty();
  }

  @Test
  void delayedJobsThatFallDueTogetherAllRun() {
    int added = heap.fill(i -> broker.call("JOB.ADD", "q", "x", "DELAY", 1000, "GROUP", i));
    int drained = 0;
    for (int round = 0; round < 1000 && drained < added; round++) {
      broker.advance(Duration.ofSeconds(1));
      assertThat(heap.usedBytes()).isLessThan(SmallHeap.CEILING_BYTES);
      drained += heap.drain("q");
    }
    assertThat(drained).isEqualTo(added);
  }

  @Test
  void routesWaitForRoomAndLoseNothing() {
    broker.call("EXPIRY.ROUTE", "SET", "r", "due:*[^d]", "q");
    String name = "due:" + "n".repeat(1000);
    int keys =
        heap.fill(
            i -> {
              broker.call("HSET", name + i, "f", "v");
              broker.call("PEXPIRE", name + i, 1000);
            });
    broker.advance(Duration.ofSeconds(1));
    for (int i = 0; i < keys; i++) {
      assertThat(broker.call("EXISTS", name + i).asLong()).isZero();
    }
    assertThat(heap.usedBytes()).isLessThan(SmallHeap.CEILING_BYTES);
    int delivered = 0;
    for (int round = 0; round < 1000 && delivered < keys; round++) {
      delivered += heap.drain("q");
      for (int i = 0; i < keys; i++) {
        broker.call("DEL", name + i + ":expired");
      }
      broker.advance(Duration.ofSeconds(1));
    }
    assertThat(delivered).isEqualTo(keys);
  }

  @Test
  void aTimerThatFoundNoRoomFiresOnceADeletionMakesSome() {
    broker.call("EXPIRY.ROUTE", "SET", "r", "due:*[^d]", "q");
    broker.call("HSET", "due:1", "f", "v");
    broker.call("PEXPIRE", "due:1", 1000);
    heap.fill(i -> broker.call("JOB.ADD", "hog", "x", "FOLLOWUP"));
    var taken = broker.start("JOB.TAKE q BLOCK 0");
    broker.advance(Duration.ofSeconds(1));
    assertThat(taken).isNotDone();
    broker.call("DEL", "hog");
    assertThat(taken.join().asList()).hasSize(1);
  }

  @Test
  void aScheduleWithoutWorkersLeavesRoomToTakeItsJobs() {
    broker.call("SCHEDULE.SET", "q", "s", "EVERY", 1, "JOB", new byte[50_000]);
    for (int i = 0; i < 200; i++) {
      broker.advance(Duration.ofMillis(1));
    }
    long waiting = heap.count("q", "waiting");
    assertThat(waiting).isBetween(60L, 80L);
    assertThat(heap.drain("q")).isEqualTo(waiting);
  }

  @Test
  void dataThatLiesPastTheCeilingAfterAStartDrains() {
    broker.restart(Duration.ZERO);
    for (int i = 0; i < 10_000; i++) {
      broker.call("JOB.ADD", "q", PAYLOAD);
    }
    heap.shrinkHeap();
    assertThat(heap.usedBytes()).isGreaterThan(SmallHeap.CEILING_BYTES);
    assertThat(heap.drain("q")).isEqualTo(10_000);
  }

  private void addHealthyJobs() {
    for (int i = 0; i < 100; i++) {
      broker.call("JOB.ADD", "healthy", "x");
    }
  }
}
