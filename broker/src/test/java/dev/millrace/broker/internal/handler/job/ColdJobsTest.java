package dev.millrace.broker.internal.handler.job;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Jobs on disk: what they read and pin, and what damage does. */
class ColdJobsTest {
  @AutoClose private TestBroker broker = TestBroker.spillingOnRequest();

  @Test
  void newIdsStatisticsAndTimersReadNoBlock() {
    broker.run("QUEUE.CONFIG q keep-failed-age 100000");
    add(100, i -> "x ID failed" + i);
    failAll();
    add(300, i -> "x ID " + i + List.of("", " GROUP g" + i % 7, " DELAY 9999").get(i % 3));
    String info = broker.run("QUEUE.INFO q");
    broker.spill(0);

    assertThat(broker.run("QUEUE.INFO q")).isEqualTo(info);
    broker.run("QUEUE.COUNTS q");
    broker.run("QUEUE.GROUPS q");
    broker.expect("JOB.ADD q x ID new GROUP g1 => \"new\"\nJOB.GET q unknown => nil");
    broker.advance(Duration.ofSeconds(1));

    assertThat(diskBytes()).isPositive();
    assertThat(broker.blocks().reads()).isZero();
  }

  @Test
  void aFewDistantJobsPinNoBlock() {
    add(2000, i -> "x".repeat(100) + " ID " + i + " DELAY " + (i % 100 == 0 ? 1 << 30 : 5000));
    broker.spill(0);
    long writtenBytes = broker.blocks().fileBytes();
    for (int i = 0; i < 2000; i++) {
      int scattered = i * 617 % 2000;
      if (scattered % 100 != 0) {
        broker.call("JOB.REMOVE", "q", scattered);
      }
      if (i % 500 == 0) {
        broker.spill(0);
      }
    }

    assertThat(count("delayed")).isEqualTo(20);
    assertThat(diskBytes()).isLessThanOrEqualTo(2 * 20 * writtenBytes / 2000);
    assertThat(broker.blocks().fileBytes()).isLessThan(2 * writtenBytes);
  }

  @Test
  void oneCommandOnManyColdJobsKeepsFewInTheHeap() {
    add(1200, i -> "x".repeat(10_000) + " DELAY 9999");
    broker.spill(0);

    broker.expect("QUEUE.PROMOTE q => 1200");

    assertThat(diskBytes()).isGreaterThan(7_000_000);
    broker.expect("QUEUE.DRAIN q => 1200");
    assertThat(diskBytes()).isZero();
  }

  @Test
  void aTakeThatLeavesManyRunsSparseKeepsFewJobsInTheHeap() {
    // Each group fills one run, which is just over half full until its first job goes.
    add(24 * 64, i -> "x".repeat(i % 64 == 0 ? 30_000 : 12_000) + " ID " + i + " GROUP " + i / 64);
    broker.spill(0);
    for (int i = 0; i < 24 * 64; i++) {
      if (i % 64 >= 32) {
        broker.call("JOB.REMOVE", "q", i);
      }
    }

    assertThat(take(24)).hasSize(24);

    assertThat(diskBytes()).isGreaterThan(4_000_000);
    broker.expect("QUEUE.DRAIN q => " + 24 * 31);
  }

  @Test
  void aLargeJobComesBackFromItsBlockFileWhole(@TempDir Path directory) {
    byte[] payload = new byte[1_500_000];
    new Random(1).nextBytes(payload);
    try (Broker durable =
        Broker.builder().directory(directory).config("spill-to-disk", "always").build()) {
      durable.call("JOB.ADD", "q", payload, "ID", "changed");
      durable.call("JOB.UPDATE", "q", "changed", "DELAY", 99_999);
      durable.call("JOB.ADD", "q", payload, "ID", "untouched");
      durable.call("SET", "next", "command");

      assertThat(durable.call("INFO").asString()).containsPattern("spilled_data:300\\d{4}\\s");
      for (String id : List.of("changed", "untouched")) {
        Map<String, Reply> job = durable.call("JOB.GET", "q", id).asMap();
        assertThat(job.get("payload").asBytes()).isEqualTo(payload);
        assertThat(job.containsKey("due-at")).isEqualTo(id.equals("changed"));
      }
    }
  }

  @Test
  void replacingJobsOfManyRunsKeepsFewInTheHeap() {
    add(16 * 64, i -> "x".repeat(14_000) + " ID " + i);
    broker.spill(0);
    StringBuilder batch = new StringBuilder("JOB.MADD q");
    for (int i = 0; i < 16 * 64; i++) {
      batch.append(i % 64 < 33 ? " JOB y REPLACE ID " + i : "");
    }

    assertThat(broker.run(batch.toString())).doesNotStartWith("-");

    assertThat(diskBytes()).isGreaterThan(2_000_000);
    broker.expect("QUEUE.DRAIN q => " + 16 * 64);
  }

  @Test
  void acknowledgingTheChildrenOfManyColdParentsKeepsFewInTheHeap() {
    for (int i = 0; i < 100; i++) {
      broker.run("FLOW.ADD 2 p q JOB p 0 " + "x".repeat(100_000) + " JOB q 1 child");
    }
    List<Reply> children = take(100);
    broker.spill(0);

    assertThat(broker.run(acknowledgementOf(children))).doesNotStartWith("-");

    assertThat(diskBytes()).isGreaterThan(5_000_000);
    broker.expect("QUEUE.DRAIN p => 100");
  }

  @Test
  void aDamagedParentFailsTheAcknowledgementBeforeItChangesAnything() {
    broker.run("JOB.ADD q x");
    broker.run("FLOW.ADD 2 p q JOB p 0 parent JOB q 1 child");
    List<Reply> jobs = take(2);
    broker.spill(0);
    broker.blocks().damage(true);

    assertThat(broker.run(acknowledgementOf(jobs))).contains("the-file is damaged");
    assertThat(broker.run("JOB.DONE q " + idAndToken(jobs.get(1)))).contains("the-file is damaged");

    assertThat(count("active")).isEqualTo(2);
    broker.blocks().damage(false);
    broker.expect(acknowledgementOf(jobs) + " => [OK, OK]\nJOB.READY p => 1");
  }

  @Test
  void onceDamageIsKnownACommandThatMeetsItHalfwayIsUndone() {
    broker.run("JOB.ADD q x ID cold");
    broker.spill(0);
    broker.blocks().damage(true);
    assertThat(broker.run("JOB.GET q cold")).contains("the-file is damaged");

    assertThat(broker.run("JOB.MADD q JOB x ID new JOB x ID cold")).contains("the-file is damaged");

    broker.expect("JOB.GET q new => nil");
    broker.blocks().damage(false);
  }

  @Test
  void aDamagedFailedJobPutsOffTrimmingAndNothingElse() {
    broker.run("QUEUE.CONFIG q keep-failed 1");
    add(1, i -> "x");
    failAll();
    broker.spill(0);
    broker.blocks().damage(true);
    add(3, i -> "x DELAY " + 1000 * i);

    failAll();
    broker.advance(Duration.ofSeconds(2));

    assertThat(List.of(count("failed"), count("waiting"))).containsExactly(2L, 2L);
    broker.blocks().damage(false);
    broker.advance(Duration.ofMinutes(1));
    assertThat(count("failed")).isOne();
  }

  @Test
  void aDamagedBlockIsAnErrorThatNamesItAndLosesNothing() {
    add(10, i -> "x ID " + i);
    broker.spill(0);
    broker.run("JOB.ADD q x ID hot LIFO");
    broker.blocks().damage(true);

    assertThat(take(5)).map(job -> job.asList().get(0).asString()).containsExactly("hot");
    for (String command :
        List.of("JOB.TAKE q", "JOB.GET q 3", "JOB.ADD q x ID 3", "JOB.LIST q waiting")) {
      assertThat(broker.run(command)).as(command).startsWith("-").contains("the-file is damaged");
    }
    broker.expect("JOB.ADD q x LIFO ID first => \"first\"\nQUEUE.DRAIN q => 1");
    assertThat(broker.run("QUEUE.DRAIN q")).contains("the-file is damaged");
    broker.expect("JOB.ADD q x ID new => \"new\"");

    broker.blocks().damage(false);
    assertThat(take(20)).hasSize(11);
  }

  @Test
  void aFullBacklogWhoseJobsAllFailDrainsAndCanBeRetried() {
    broker.close();
    broker = TestBroker.spillingAt("1mb");
    add(4000, i -> "x".repeat(500));

    failAll();

    assertThat(count("failed")).isEqualTo(4000);
    assertThat(diskBytes()).isGreaterThan(1 << 20);
    broker.expect("QUEUE.RETRY q => 4000");
    assertThat(count("waiting")).isEqualTo(4000);
  }

  private void add(int count, IntFunction<String> job) {
    for (int i = 0; i < count; i++) {
      assertThat(broker.run("JOB.ADD q " + job.apply(i))).doesNotStartWith("-");
    }
  }

  private List<Reply> take(int count) {
    return broker.call("JOB.TAKE", "q", "COUNT", count).asList();
  }

  private static String acknowledgementOf(List<Reply> jobs) {
    return jobs.stream()
        .map(job -> " DONE " + idAndToken(job) + " result")
        .collect(joining("", "JOB.ACK q", ""));
  }

  private void failAll() {
    for (List<Reply> jobs = take(10); !jobs.isEmpty(); jobs = take(10)) {
      jobs.forEach(job -> broker.expect("JOB.FAIL q " + idAndToken(job) + " broken => OK"));
    }
  }

  private long count(String state) {
    return broker.call("QUEUE.COUNTS", "q").asMap().get(state).asLong();
  }

  private long diskBytes() {
    Engine engine = broker.broker().unwrap(Engine.class);
    return engine.call(() -> engine.keyspace().coldData().diskBytes());
  }

  static String idAndToken(Reply job) {
    return job.asList().get(0).asString() + " " + job.asList().get(1).asString();
  }
}
