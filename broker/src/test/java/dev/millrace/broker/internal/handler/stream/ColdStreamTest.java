package dev.millrace.broker.internal.handler.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

class ColdStreamTest {
  private static final int BACKLOG = 2_000;
  private static final String PAYLOAD = "p".repeat(2_000);

  @Property(tries = 6, seed = "1602", shrinking = ShrinkingMode.OFF)
  void everyCommandRepliesAsOnAStreamInTheHeap(@ForAll long seed) {
    Random random = new Random(seed);
    // Both have a limit, since a read takes no more entries than there is room for.
    try (TestBroker cold = TestBroker.allCold();
        TestBroker hot = TestBroker.spillingAt("1gb")) {
      int blockEntries = 1 + random.nextInt(8);
      for (TestBroker broker : List.of(cold, hot)) {
        broker.call("CONFIG", "SET", "stream-node-max-entries", blockEntries);
        broker.run("XGROUP CREATE s g 0 MKSTREAM");
      }
      for (int step = 0; step < 700; step++) {
        if (random.nextInt(8) == 0) {
          // A script adds several blocks in one step, so that they share a block on disk.
          int count = random.nextInt(40);
          String script = "for i=1,ARGV[1] do redis.call('xadd','s','1-*','f',('v'):rep(i%5)) end";
          assertThat(cold.call("EVAL", script, 0, count))
              .isEqualTo(hot.call("EVAL", script, 0, count));
        }
        String line = randomCommand(random, hot);
        assertThat(cold.run(line)).as("step %d: %s", step, line).isEqualTo(hot.run(line));
        if (step % 250 == 200) {
          cold.beginSnapshot();
        }
      }
      assertThat(cold.call("DUMP", "s")).isEqualTo(hot.call("DUMP", "s"));
    }
  }

  @Test
  void aBacklogDrainsWithoutComingBackOrBeingWrittenAgain() {
    try (TestBroker broker = backlog()) {
      long writtenBytes = broker.blocks().fileBytes();
      assertThat(writtenBytes / broker.blocks().writes()).isGreaterThan(32 << 10);
      for (int taken = 0; taken < BACKLOG; taken++) {
        Reply entry = take(broker);
        assertThat(entry.asList().get(1).asList().get(1).asString())
            .isEqualTo(PAYLOAD + (taken + 1));
        assertThat(broker.run("XACKDEL s g IDS 1 " + (taken + 1))).isEqualTo("[1]");
      }
      assertThat(broker.run("XLEN s")).isEqualTo("0");
      assertThat(broker.blocks().fileBytes()).isLessThan(writtenBytes + (1 << 20));
      assertThat(diskBytes(broker)).isZero();
    }
  }

  @Test
  void stragglersDoNotKeepTheirBlocksOnDisk() {
    try (TestBroker broker = backlog()) {
      for (int id = 1; id <= BACKLOG; id++) {
        if (id % 25 != 0) {
          broker.call("XDEL", "s", id);
        }
      }
      assertThat(diskBytes(broker)).isLessThan((long) BACKLOG * PAYLOAD.length() / 4);
    }
  }

  @Test
  void trimmingReadsOnlyWhereItEnds() {
    try (TestBroker broker = backlog()) {
      broker.expect(
          """
          XTRIM s MAXLEN 1600 => 400
          XTRIM s MINID ~ 801 => 400
          XTRIM s MAXLEN 800 DELREF => 400
          XLEN s => 800
          """);
      assertThat(broker.blocks().reads()).isLessThan(12);
    }
  }

  @Test
  void aDamagedBlockFailsACommandWhole() {
    try (TestBroker broker = backlog()) {
      take(broker);
      broker.run("XGROUP CREATE other g 0 MKSTREAM");
      broker.run("XADD other 1 f v");
      String before = broker.run("XINFO STREAM s FULL") + broker.run("XINFO GROUPS other");
      broker.blocks().damage(true);
      for (String line :
          List.of(
              "XREADGROUP GROUP g new COUNT 3 STREAMS other s > >",
              "XREADGROUP GROUP g c STREAMS other s > 0",
              "XREADGROUP GROUP g new CLAIM 0 STREAMS s >",
              "XCLAIM s g new 0 1",
              "XAUTOCLAIM s g new 0 0",
              "XNACK s g FAIL IDS 2 1 2 FORCE",
              "XDEL s 2000 2",
              "XACKDEL s g IDS 1 1",
              "XADD s MAXLEN 1999 * f v",
              "XTRIM s MAXLEN 10 DELREF",
              "XRANGE s - +")) {
        assertThat(broker.run(line)).as(line).startsWith("-ERR stored data is damaged");
      }
      assertThat(broker.run("XREVRANGE s + - COUNT 1")).contains("2000-0");
      broker.blocks().damage(false);
      assertThat(broker.run("XINFO STREAM s FULL") + broker.run("XINFO GROUPS other"))
          .isEqualTo(before);
    }
  }

  private static TestBroker backlog() {
    TestBroker broker = TestBroker.spillingAt("1mb");
    broker.run("XGROUP CREATE s g 0 MKSTREAM");
    for (int id = 1; id <= BACKLOG; id++) {
      broker.call("XADD", "s", id, "field", PAYLOAD + id);
    }
    assertThat(diskBytes(broker)).isGreaterThan(2 << 20);
    return broker;
  }

  private static Reply take(TestBroker broker) {
    Reply streams = broker.call("XREADGROUP", "GROUP", "g", "c", "COUNT", 1, "STREAMS", "s", ">");
    return streams.asMap().get("s").asList().get(0);
  }

  private static long diskBytes(TestBroker broker) {
    Engine engine = broker.broker().unwrap(Engine.class);
    engine.fireDueTimers();
    return engine.call(engine.keyspace().coldData()::diskBytes);
  }

  private static String randomCommand(Random random, TestBroker hot) {
    long length = hot.call("XLEN", "s").asLong();
    String firstId =
        hot.call("XINFO", "STREAM", "s").asMap().get("recorded-first-entry-id").asString();
    long first = Long.parseLong(firstId.substring(2));
    long sequence = first + random.nextLong(2 * length + 2);
    String id = " 1-" + sequence;
    String references = " " + List.of("KEEPREF", "DELREF", "ACKED").get(random.nextInt(3));
    String count = " COUNT " + (1 + random.nextInt(30));
    String how = random.nextBoolean() ? " = " : " ~ ";
    String limit = how.equals(" ~ ") && random.nextBoolean() ? " LIMIT " + random.nextInt(30) : "";
    String maxLength = " MAXLEN" + how + Math.max(0, length - random.nextInt(25)) + limit;
    return switch (random.nextInt(17)) {
      case 0, 1 ->
          "XDEL s" + id + " 1-" + (sequence + 1) + " 1-" + (sequence + 2) + " 1-" + (sequence + 3);
      case 2 -> "XACKDEL s g" + references + " IDS 2" + id + " 1-" + (sequence + 1);
      case 3 -> "XTRIM s" + maxLength + references;
      case 4 -> "XTRIM s MINID" + how + "1-" + (first + random.nextInt(30)) + limit + references;
      case 5 -> "XADD s" + references + maxLength + " 1-* f v";
      case 6 -> "XRANGE s" + id + " 1-" + (sequence + random.nextInt(50)) + count;
      case 7 -> "XREVRANGE s" + id + " -" + count;
      case 8 -> "XREADGROUP GROUP g c" + count + " NOACK STREAMS s >";
      case 9 -> "XREADGROUP GROUP g c COUNT 2 STREAMS s " + (random.nextBoolean() ? ">" : "0");
      case 10 -> "XREADGROUP GROUP g d COUNT 3 CLAIM 0 STREAMS s >";
      case 11 -> "XAUTOCLAIM s g e 0" + id + count;
      case 12 -> "XREAD" + count + " STREAMS s" + (random.nextBoolean() ? id : " +");
      case 13 -> "XINFO STREAM s" + (random.nextBoolean() ? " FULL" : "");
      case 14 -> "XSETID s" + id;
      case 15 -> "COPY s copy REPLACE";
      default -> "XADD s 1-* f " + "x".repeat(1 + random.nextInt(3_000));
    };
  }
}
