package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SpillPolicyTest {
  private static final int LIMIT_BYTES = 4 << 20;

  @AutoClose private final TestBroker broker = TestBroker.spillingAt("4mb");

  @Test
  void dataThatFitsStaysInTheHeap() {
    fill(0, 1500);
    assertThat(broker.blocks().writes()).isZero();
  }

  @Test
  void dataThatPassesThroughPromptlyNeverMoves() {
    for (int i = 0; i < 10_000; i++) {
      broker.call("SET", "k" + i, valueOf(i));
      broker.call("DEL", "k" + (i - 100));
    }
    assertThat(broker.blocks().writes()).isZero();
  }

  @Test
  void dataThatJustFailsToFitStaysMostlyInTheHeap() {
    fill(0, 2000);
    assertThat(broker.blocks().writes()).isBetween(1, 1000);
  }

  @Test
  void aGreatBacklogLeavesLittleInTheHeapAndIsReadWithoutComingBack() {
    fill(0, 8000);
    // The rest of the work is done between commands.
    broker.advance(Duration.ZERO);
    assertThat(heapBytes()).isLessThan(LIMIT_BYTES / 2);
    int writes = broker.blocks().writes();
    for (int i = 0; i < 8000; i++) {
      assertThat(broker.call("GET", "k" + i).asString()).isEqualTo(valueOf(i));
    }
    assertThat(broker.blocks().writes() - writes).isLessThan(500);
  }

  @Test
  void aValueThatIsUsedOftenIsServedFromTheHeap() {
    fill(0, 4000);
    long reads = broker.blocks().reads();
    for (int i = 4000; i < 6000; i++) {
      fill(i, i + 1);
      broker.call("GET", "k0");
    }
    assertThat(broker.blocks().reads() - reads).isLessThan(10);
  }

  @Test
  void aScriptThatReadsMuchColdDataCanStillWrite() {
    try (SmallHeap heap = new SmallHeap(TestBroker.spillingAt("0"))) {
      for (int i = 0; i < 4000; i++) {
        heap.broker.call("HSET", "job:" + i, "data", valueOf(i));
      }
      heap.broker.advance(Duration.ZERO);
      String readsEachTwice =
          """
          for i = 0, 3999 do
            redis.call('HGET', 'job:' .. i, 'parent')
            redis.call('HGET', 'job:' .. i, 'owner')
          end
          return redis.call('DEL', 'job:0')
          """;
      assertThat(heap.broker.call("EVAL", readsEachTwice, 0).asLong()).isEqualTo(1);
    }
  }

  @Test
  void producersAreRefusedOnlyWhenWhatCannotMoveFillsTheLimit() {
    fill(0, 1500);
    int members = 0;
    while (broker.run("SADD set member-" + members).equals("1")) {
      members++;
    }
    assertThat(broker.run("SADD set another")).startsWith("-OOM");
    assertThat(broker.blocks().writes()).isGreaterThan(1450);
    // This brings a value back from disk, but does not grow the data.
    assertThat(broker.run("SETRANGE k0 0 y")).isEqualTo("2000");
  }

  @Test
  void keysAreEvictedAsOnRedisIfThePolicySaysSo() {
    broker.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru");
    fill(0, 4000);
    assertThat(broker.blocks().writes()).isZero();
    assertThat(broker.call("DBSIZE").asLong()).isLessThan(2100);
  }

  @Test
  void anOpenSnapshotRefusesNoProducer() {
    fill(0, 1500);
    broker.beginSnapshot();
    fill(1500, 6000);
    assertThat(broker.call("DBSIZE").asLong()).isEqualTo(6000);
  }

  private void fill(int from, int to) {
    for (int i = from; i < to; i++) {
      broker.call("SET", "k" + i, valueOf(i));
    }
  }

  private static String valueOf(int number) {
    return "%08d".formatted(number).repeat(250);
  }

  private long heapBytes() {
    Engine engine = broker.broker().unwrap(Engine.class);
    return engine.call(() -> engine.keyspace().heapBytes());
  }
}
