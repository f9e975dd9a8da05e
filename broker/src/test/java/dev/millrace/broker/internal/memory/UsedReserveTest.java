package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.memory.SmallHeap.Held;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A broker whose reserve is so far used that only consumers may still grow the data. */
class UsedReserveTest {
  @AutoClose private final SmallHeap heap = new SmallHeap();
  private final TestBroker broker = heap.broker;

  @ParameterizedTest
  @ValueSource(strings = {"ATTEMPTS 1", "GROUP g"})
  void delayedJobsStillFallDue(String options) {
    for (int i = 0; i < 500; i++) {
      broker.run("JOB.ADD healthy x DELAY 1000 " + options);
    }
    failBacklogs(1);

    assertThat(drainOverTime("healthy")).isEqualTo(500);
  }

  @Test
  void theJobsOfADeadWorkerRunAgain() {
    for (int i = 0; i < 50; i++) {
      broker.call("JOB.ADD", "healthy", "x", "GROUP", i);
    }
    broker.run("JOB.TAKE healthy COUNT 50 LEASE 1000");
    failBacklogs(1);

    assertThat(drainOverTime("healthy")).isEqualTo(50);
  }

  @Test
  void jobsThatTimeOutRunAgain() {
    for (int i = 0; i < 50; i++) {
      broker.run("JOB.ADD healthy x TIMEOUT 500 ATTEMPTS 2");
    }
    broker.run("JOB.TAKE healthy COUNT 50 LEASE 1000");
    failBacklogs(1);

    assertThat(drainOverTime("healthy")).isEqualTo(50);
  }

  @Test
  void aWorkerCanHandAJobBack() {
    broker.run("JOB.ADD healthy x GROUP g");
    Held job = heap.take("healthy");
    failBacklogs(1);

    assertThat(heap.admits("JOB.SNOOZE", "healthy", job.id(), job.token(), 0)).isTrue();
  }

  @Test
  void aQueueThatFillsTheReserveWithHeldJobsDrainsOnceTheyLapse() {
    int added = heap.fill(i -> broker.call("JOB.ADD", "q", "x", "GROUP", i));
    heap.fill(i -> broker.call("JOB.TAKE", "q", "LEASE", 1000));

    assertThat(drainOverTime("q")).isEqualTo(added);
  }

  @Test
  void manyBacklogsThatOnlyFailLeaveOtherQueuesServed() {
    for (int i = 0; i < 100; i++) {
      broker.run("JOB.ADD healthy x");
    }
    failBacklogs(20);

    assertThat(heap.drain("healthy")).isEqualTo(100);
  }

  @Test
  void aBacklogDrainsOnceTheOutageThatFailedItsFirstAttemptsIsOver() {
    int added = heap.fill(i -> broker.call("JOB.ADD", "q", "x", "ATTEMPTS", 1000));
    for (int minute = 0; minute < 60; minute++) {
      failAll("q");
      broker.advance(Duration.ofMinutes(1));
    }

    assertThat(drainOverTime("q")).isEqualTo(added);
  }

  @Test
  void daysOfFailuresLeaveOtherQueuesServed() {
    broker.run("JOB.ADD healthy x");
    failBacklogs(1);
    for (int hour = 0; hour < 2000; hour++) {
      broker.advance(Duration.ofHours(1));
      failAll("failing0");
    }

    assertThat(heap.drain("healthy")).isOne();
  }

  @ParameterizedTest
  @CsvSource({
    "RPUSH k v#, LREM k 1 v#",
    "HSETEX k EX 100 FIELDS 1 f# v, HEXPIRE k 200 FIELDS 1 f#",
    "JOB.ADD k x ID # DELAY 9999, JOB.CANCEL k #"
  })
  void whatDeletesOrRenewsIsNotRefused(String adding, String tidying) {
    List<String> numbers = new ArrayList<>(IntStream.range(0, 1000).mapToObj(i -> "" + i).toList());
    numbers.forEach(number -> broker.run(adding.replace("#", number)));
    failBacklogs(1);
    Collections.shuffle(numbers, new Random(1));

    assertThat(numbers.stream().map(number -> broker.run(tidying.replace("#", number))))
        .noneMatch(reply -> reply.startsWith("-"));
  }

  private void failBacklogs(int queues) {
    heap.fill(i -> broker.call("JOB.ADD", "failing" + i % queues, "x"));
    for (int i = 0; i < queues; i++) {
      failAll("failing" + i);
    }
  }

  private void failAll(String queue) {
    Held job = heap.take(queue);
    while (job != null && heap.admits("JOB.FAIL", queue, job.id(), job.token(), "broken")) {
      job = heap.take(queue);
    }
  }

  private int drainOverTime(String queue) {
    int drained = 0;
    for (int minute = 0; minute < 100; minute++) {
      broker.advance(Duration.ofMinutes(1));
      drained += heap.drain(queue);
    }
    return drained;
  }
}
