package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Sizes too great for {@link TestBroker}'s checks. Times are measured in the benchmarks. */
class QueueScaleTest {
  private static final int BATCH = 1000;

  private final ManualClock clock = new ManualClock(TestBroker.START);
  @AutoClose private final Broker broker = Broker.builder().clock(clock).build();

  @Test
  void nearJobOvertakesAMillionDistantOnesWhichCanBeListedAndCancelled() {
    for (int batch = 0; batch < 1000; batch++) {
      addBatch("DELAY", 86_400_000 + batch);
    }
    broker.call("JOB.ADD", "q", "x", "ID", "near", "DELAY", 2000);
    CompletableFuture<Reply> worker = broker.callAsync("JOB.TAKE", "q", "BLOCK", 0);
    clock.advance(Duration.ofMillis(1999));
    assertThat(worker).isNotDone();
    clock.advance(Duration.ofMillis(1));
    assertThat(worker.join().toString()).contains("near");
    assertThat(TestBroker.run(broker, "JOB.CANCEL q @500000")).isEqualTo("1");
    assertThat(TestBroker.run(broker, "JOB.LIST q delayed FROM 499999 COUNT 1"))
        .contains("@500001");
  }

  @Test
  void memoryLevelsOffUnderEndlessWork() {
    broker.call("QUEUE.CONFIG", "q", "resend-ids", 5000);
    work(15);
    long early = usedBytes();
    work(45);
    assertThat(usedBytes()).isLessThan(early + early / 10);
  }

  private void work(int batches) {
    for (int batch = 0; batch < batches; batch++) {
      addBatch("NAME", "n");
      broker.call(
          "JOB.ADD",
          "q",
          "x",
          "GROUP",
          "g" + clock.wallMillis(),
          "THROTTLE",
          clock.wallMillis(),
          10);
      List<Object> arguments = new ArrayList<>(List.of("q"));
      for (Reply job : broker.call("JOB.TAKE", "q", "COUNT", BATCH * 2).asList()) {
        arguments.addAll(
            List.of("DONE", job.asList().get(0).asBytes(), job.asList().get(1).asBytes(), "r"));
      }
      broker.call("JOB.ACK", arguments.toArray());
      clock.advance(Duration.ofSeconds(1));
    }
  }

  private void addBatch(String option, Object value) {
    List<Object> arguments = new ArrayList<>(List.of("q"));
    for (int i = 0; i < BATCH; i++) {
      arguments.addAll(List.of("JOB", "x", option, value));
    }
    broker.call("JOB.MADD", arguments.toArray());
  }

  private long usedBytes() {
    return broker.call("MEMORY", "USAGE", "q").asLong();
  }
}
