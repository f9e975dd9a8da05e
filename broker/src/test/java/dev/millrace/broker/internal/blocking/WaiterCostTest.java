package dev.millrace.broker.internal.blocking;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A blocked command costs nothing until what it waits for happens, and then it is served. */
class WaiterCostTest {
  private static final int WAITERS = 500;

  private TestBroker broker;

  @BeforeEach
  @BeforeTry
  void open() {
    broker = new TestBroker();
  }

  @AfterEach
  @AfterTry
  void close() {
    broker.close();
  }

  @Test
  void addsVisitNoneOfNineThousandReadersOfOtherEvents() {
    broker.run("JOB.ADD q x ID a");
    List<CompletableFuture<Reply>> readers =
        block(9_000, i -> "QUEUE.EVENTS q $ BLOCK 0 ONLY cancelled");

    assertThat(looksDuring(1_000, i -> "JOB.ADD q x")).isZero();

    broker.run("JOB.CANCEL q a");
    for (CompletableFuture<Reply> reader : readers) {
      assertThat(reader.join().asList().get(2).asList()).hasSize(1);
    }
  }

  @Test
  void aJobsEndVisitsOnlyThoseWhoAwaitIt() {
    IntStream.range(0, WAITERS).forEach(i -> broker.run("JOB.ADD q x ID j" + i));
    List<CompletableFuture<Reply>> waiters = block(WAITERS, i -> "JOB.AWAIT q j" + i + " BLOCK 0");

    assertThat(looksDuring(100, i -> i % 2 == 0 ? "JOB.ADD q x" : "JOB.TAKE q")).isZero();
    assertThat(looksDuring(1, i -> "JOB.CANCEL q j400")).isOne();
    assertThat(waiters.get(400).join().toString()).contains("cancelled");
    assertThat(looksDuring(1, i -> "JOB.REMOVE q j401")).isOne();
    assertThat(waiters.get(401).join().toString()).contains("unknown");

    broker.run("DEL q");
    waiters.forEach(CompletableFuture::join);
  }

  @Test
  void oneLookDoesForAllWhoWaitForAQueueToBeReady() {
    broker.run("JOB.ADD q x DELAY 1000");
    List<CompletableFuture<Reply>> waiters = block(WAITERS, i -> "JOB.READY q BLOCK 0");

    assertThat(looksDuring(100, i -> "JOB.ADD q x DELAY 5000")).isLessThanOrEqualTo(100);

    broker.advance(Duration.ofSeconds(1));
    waiters.forEach(waiter -> assertThat(waiter.join().asLong()).isOne());
  }

  @Test
  void anEntryVisitsOnlyTheReadersWhoseIdItPasses() {
    broker.run("XADD s 1-0 n 1");
    List<CompletableFuture<Reply>> readers =
        block(WAITERS, i -> "XREAD BLOCK 0 STREAMS s 1-" + (1000 + i));

    assertThat(looksDuring(100, i -> "XADD s 1-* n 1")).isZero();
    assertThat(looksDuring(1, i -> "XADD s 1-1002 n 1")).isEqualTo(2);
    assertThat(readers.get(1).join().toString()).contains("1-1002");
  }

  @Test
  void aGroupsWorkVisitsNoOtherGroupAndAnEntryNoSpareConsumers() {
    broker.run("XGROUP CREATE s busy $ MKSTREAM");
    IntStream.range(0, 100).forEach(i -> broker.run("XADD s * n 1"));
    broker.run("XGROUP CREATE s idle $");
    List<CompletableFuture<Reply>> consumers =
        block(WAITERS, i -> "XREADGROUP GROUP idle c" + i + " BLOCK 0 STREAMS s >");

    assertThat(looksDuring(100, i -> "XREADGROUP GROUP busy c COUNT 1 STREAMS s >")).isZero();
    assertThat(looksDuring(1, i -> "XADD s * n 2")).isLessThanOrEqualTo(3);
    assertThat(consumers.get(0).join().toString()).contains("\"2\"");

    broker.run("XGROUP SETID s idle 0");
    assertThat(consumers.get(1).join().toString()).contains("\"1\"");
  }

  @Test
  void aReaderThatTimesOutGoesOnFromTheEventsThatItPassedOver() {
    broker.run("QUEUE.CONFIG q keep-events 5");
    CompletableFuture<Reply> reader = broker.start("QUEUE.EVENTS q 0 BLOCK 1000 ONLY cancelled");
    IntStream.range(0, 20).forEach(i -> broker.run("JOB.ADD q x"));

    broker.advance(Duration.ofSeconds(1));

    assertThat(reader.join().toString()).isEqualTo("[20, 0, []]");
  }

  @Test
  void aReaderIsToldOfAWantedEventThatWasTrimmedBeforeItCouldRun() {
    broker.run("QUEUE.CONFIG q keep-events 1");
    broker.run("JOB.ADD q x ID a");
    CompletableFuture<Reply> reader = broker.start("QUEUE.EVENTS q $ BLOCK 0 ONLY cancelled");
    IntStream.range(0, 20).forEach(i -> broker.run("JOB.ADD q x"));

    List.of("MULTI", "JOB.CANCEL q a", "JOB.ADD q x", "EXEC").forEach(broker::run);

    assertThat(reader.join().toString()).isEqualTo("[23, 1, []]");
  }

  @Test
  void aReaderHearsOfAQueueThatComesToItsKeyWhole() {
    broker.run("JOB.ADD other x ID a");
    broker.run("JOB.CANCEL other a");
    broker.run("JOB.ADD q x");
    CompletableFuture<Reply> reader = broker.start("QUEUE.EVENTS q $ BLOCK 0 ONLY cancelled");
    IntStream.range(0, 20).forEach(i -> broker.run("JOB.ADD q x"));

    broker.run("RENAME other q");

    assertThat(reader.join().toString()).contains("cancelled");
  }

  /** The model: a reader gets exactly the cancellations, in order, and misses nothing. */
  @Property(tries = 60, seed = "10")
  void aFilteredReaderMissesNothingHoweverLittleIsKept(
      @ForAll @Size(max = 60) List<@IntRange(max = 5) Integer> steps) {
    broker.run("QUEUE.CONFIG q keep-events 2");
    String read = "QUEUE.EVENTS q %d BLOCK 3000 ONLY cancelled,paused";
    CompletableFuture<Reply> reader = broker.start(read.formatted(0));
    List<String> cancelled = new ArrayList<>();
    List<String> heard = new ArrayList<>();
    int waitedSeconds = 0;
    for (int i = 0; i < steps.size(); i++) {
      broker.run("JOB.ADD q x ID j" + i);
      if (steps.get(i) == 0) {
        broker.run("JOB.CANCEL q j" + i);
        cancelled.add("j" + i);
      } else if (steps.get(i) == 1) {
        broker.advance(Duration.ofSeconds(1));
        waitedSeconds++;
      } else if (steps.get(i) == 2) {
        broker.beginSnapshot();
      }
      if (steps.get(i) == 0 || waitedSeconds == 3) {
        List<Reply> reply = reader.join().asList();
        assertThat(reply.get(1).asLong()).as("missed").isZero();
        reply.get(2).asList().forEach(event -> heard.add(event.asList().get(3).asString()));
        reader = broker.start(read.formatted(reply.get(0).asLong()));
        waitedSeconds = 0;
      }
    }
    assertThat(heard).isEqualTo(cancelled);
  }

  private List<CompletableFuture<Reply>> block(int count, IntFunction<String> line) {
    List<CompletableFuture<Reply>> waiters =
        IntStream.range(0, count).mapToObj(i -> broker.start(line.apply(i))).toList();
    assertThat(waiters).noneMatch(CompletableFuture::isDone);
    return waiters;
  }

  private long looksDuring(int count, IntFunction<String> line) {
    Engine engine = broker.broker().unwrap(Engine.class);
    long before = engine.call(engine.blocked()::checkCount);
    IntStream.range(0, count)
        .forEach(i -> assertThat(broker.run(line.apply(i))).doesNotStartWith("-"));
    return engine.call(engine.blocked()::checkCount) - before;
  }
}
