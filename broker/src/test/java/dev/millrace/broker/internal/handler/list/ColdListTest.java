package dev.millrace.broker.internal.handler.list;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColdListTest {
  private static final int LIMIT_BYTES = 1 << 20;

  @ParameterizedTest
  @ValueSource(ints = {8, 100, 2_000, 100_000})
  void aBacklogFillsBlocksOfAGoodSizeAndDrainsFromBothEnds(int length) {
    int count = 3 * LIMIT_BYTES / (length + 2) / 2 * 2;
    int batch = Math.max(1, 20_000 / length);
    try (TestBroker broker = TestBroker.spillingAt("1mb")) {
      for (int from = 0; from < count; from += batch) {
        Stream<String> elements =
            IntStream.range(from, Math.min(count, from + batch)).mapToObj(i -> element(i, length));
        broker.call("RPUSH", Stream.concat(Stream.of("k"), elements).toArray());
      }
      assertThat(usedBytes(broker)).isLessThan(LIMIT_BYTES * 5 / 4);
      assertThat(broker.blocks().fileBytes() / broker.blocks().writes()).isGreaterThan(12 << 10);
      assertThat(broker.call("MEMORY", "USAGE", "k").asLong()).isGreaterThan((long) count * length);
      for (int taken = 0; taken < count / 2; taken += batch) {
        int next = Math.min(batch, count / 2 - taken);
        assertThat(broker.call("LPOP", "k", next).asList().get(next - 1).asString())
            .isEqualTo(element(taken + next - 1, length));
        assertThat(broker.call("RPOP", "k", next).asList().get(0).asString())
            .isEqualTo(element(count - 1 - taken, length));
      }
      assertThat(broker.run("EXISTS k")).isEqualTo("0");
    }
  }

  @Property(tries = 4, seed = "1601", shrinking = ShrinkingMode.OFF)
  void everyCommandRepliesAsOnAListInTheHeap(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker cold = seed % 2 == 0 ? TestBroker.allCold() : TestBroker.spillingAt("300kb");
        Broker hot = Broker.inMemory()) {
      for (int step = 0; step < 500; step++) {
        String line = randomCommand(random);
        assertThat(cold.run(line)).as("step %d", step).isEqualTo(TestBroker.run(hot, line));
        if (step % 200 == 150) {
          cold.beginSnapshot();
        }
      }
      assertThat(cold.call("DUMP", "a")).isEqualTo(hot.call("DUMP", "a"));
      assertThat(cold.blocks().reads()).isPositive();
    }
  }

  @Test
  void manySmallListsMoveWhole() {
    try (TestBroker broker = TestBroker.spillingAt("1mb")) {
      for (int i = 0; i < 1_500; i++) {
        broker.call("RPUSH", "k" + i, element(i, 1_000), element(i + 1, 1_000));
      }
      assertThat(usedBytes(broker)).isLessThanOrEqualTo(LIMIT_BYTES);
      for (int i = 0; i < 1_500; i++) {
        assertThat(broker.call("RPOP", "k" + i).asString()).isEqualTo(element(i + 1, 1_000));
      }
    }
  }

  @Test
  void aDamagedBlockFailsACommandWholeAndCanBeTrimmedAway() {
    try (TestBroker broker = TestBroker.allCold()) {
      broker.run("RPUSH k a b a c");
      broker.run("PING");
      broker.blocks().damage(true);
      for (String line :
          new String[] {
            "LPOP k 2", "LREM k 0 a", "LSET k 1 x", "RPOPLPUSH k to", "LRANGE k 0 -1"
          }) {
        assertThat(broker.run(line)).as(line).startsWith("-ERR stored data is damaged");
      }
      broker.expect(
          """
          EXISTS to => 0
          RPUSH k d => 5
          LTRIM k 1 -1 => OK
          """);
      broker.blocks().damage(false);
      assertThat(broker.run("LRANGE k 0 -1")).isEqualTo("[\"b\", \"a\", \"c\", \"d\"]");
    }
  }

  @Test
  void elementsThatSpillOneByOneComeToShareBlocks() {
    try (TestBroker forced = TestBroker.allCold()) {
      for (int i = 0; i < 1000; i++) {
        forced.call(i % 3 == 0 ? "LPUSH" : "RPUSH", "l", i);
      }
      forced.run("SET next command");
      long reads = forced.blocks().reads();
      forced.expect("LPOS l 998 => 999");
      assertThat(forced.blocks().reads() - reads).isLessThan(200);
    }
  }

  @Test
  void aReplyThatOutgrowsTheHeapIsRefused() {
    try (TestBroker broker = TestBroker.spillingAt("1mb")) {
      for (int i = 0; i < 60; i++) {
        broker.call("RPUSH", "k", element(i, 100_000));
      }
      Engine engine = broker.broker().unwrap(Engine.class);
      engine.run(() -> engine.settings().setHeap(new HeapShares(8 << 20)));
      for (String line : new String[] {"LRANGE k 0 -1", "LPOP k 60", "SORT k ALPHA", "DUMP k"}) {
        assertThat(broker.run(line)).as(line).startsWith("-OOM the Java heap has no room");
      }
      broker.run("MULTI");
      broker.run("LRANGE k 0 -1");
      assertThatThrownBy(() -> broker.call("EXEC"))
          .hasMessageStartingWith("OOM the command has run");
      assertThat(broker.run("LLEN k")).isEqualTo("60");
      engine.run(() -> engine.settings().setHeap(HeapShares.WHOLE));
    }
  }

  private static String randomCommand(Random random) {
    String key = random.nextInt(4) == 0 ? " b " : " a ";
    String side = random.nextBoolean() ? "L" : "R";
    int index = random.nextInt(-900, 900);
    String element = randomElement(random);
    return switch (random.nextInt(16)) {
      case 0 -> side + "POP" + key + random.nextInt(90);
      case 1 -> "LRANGE" + key + index + " " + (index + random.nextInt(200));
      case 2 -> "LINDEX" + key + index;
      case 3 -> "LPOS" + key + element + " RANK " + (side.equals("L") ? 2 : -2) + " COUNT 5";
      case 4, 5 -> "LREM" + key + random.nextInt(-3, 4) + " " + element;
      case 6 -> "LINSERT" + key + "BEFORE " + element + " " + randomElement(random);
      case 7 -> "LSET" + key + index + " " + element;
      case 8 -> "LTRIM" + key + random.nextInt(40) + " " + -random.nextInt(1, 40);
      case 9 -> "RPOPLPUSH" + key + (random.nextBoolean() ? "a" : "b");
      case 10 ->
          random.nextInt(4) == 0 ? "COPY a b REPLACE" : "OBJECT ENCODING" + key.stripTrailing();
      case 11 -> "SORT" + key + "BY nosort LIMIT " + random.nextInt(900) + " 9 DESC";
      default ->
          side
              + "PUSH"
              + key
              + String.join(" ", Stream.generate(() -> randomElement(random)).limit(40).toList());
    };
  }

  private static String randomElement(Random random) {
    int kind = random.nextInt(400);
    return element(kind, kind == 0 ? 40_000 : kind % 9 == 0 ? 900 : 4 + kind % 90);
  }

  private static String element(int number, int length) {
    String digits = Integer.toString(number);
    return "0".repeat(length - digits.length()) + digits;
  }

  private static long usedBytes(TestBroker broker) {
    Engine engine = broker.broker().unwrap(Engine.class);
    engine.fireDueTimers();
    return engine.call(engine.memory()::usedBytes);
  }
}
