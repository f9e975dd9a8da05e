package dev.millrace.broker.internal.rdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PayloadTest {
  private static final String LIBRARY =
      "#!lua name=%s\nredis.register_function('%s', function() return %d end)";

  @Test
  void everyKeyComesBackWhole() {
    try (TestBroker broker = new TestBroker()) {
      Samples.fill(broker.connection(), Samples.EVERY_FEATURE);
      Map<String, Object> before = TestBroker.dump(broker.broker());
      broker.beginSnapshot();
      for (Reply key : broker.call("KEYS", "*").asList()) {
        long deadline = Math.max(0, broker.call("PEXPIRETIME", key.asBytes()).asLong());
        broker.call(
            "RESTORE",
            key.asBytes(),
            deadline,
            broker.call("DUMP", key.asBytes()).asBytes(),
            "REPLACE",
            "ABSTTL");
      }
      assertThat(TestBroker.dump(broker.broker())).isEqualTo(before);
    }
  }

  /** The sizes lie on both sides of a list's chunk and of the largest small hash. */
  @Property(tries = 10, seed = "20307")
  void longValuesComeBackInTheirOrder(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker broker = new TestBroker()) {
      for (int i = 400 + random.nextInt(200); i > 0; i--) {
        byte[] element = new byte[random.nextInt(i % 50 == 0 ? 9_000 : 40)];
        random.nextBytes(element);
        broker.call("RPUSH", "list", i, element);
        broker.call("HSET", "hash", i, i);
        if (random.nextBoolean()) {
          broker.call("HEXPIRE", "hash", 100 + random.nextInt(20), "FIELDS", 1, i);
        }
      }
      broker.call("RESTORE", "list2", 0, broker.call("DUMP", "list").asBytes());
      broker.call("RESTORE", "hash2", 0, broker.call("DUMP", "hash").asBytes());
      assertThat(broker.call("LRANGE", "list2", 0, -1))
          .isEqualTo(broker.call("LRANGE", "list", 0, -1));
      Reply fields = broker.call("HGETALL", "hash");
      assertThat(broker.call("HGETALL", "hash2").asMap()).isEqualTo(fields.asMap());
      if (broker.call("OBJECT", "ENCODING", "hash").asString().equals("listpackex")) {
        assertThat(broker.call("HGETALL", "hash2")).isEqualTo(fields);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "redis, hash, 9",
    "redis, plain-stream, 9",
    "redis, empty-stream, 10",
    "redis, stream, 11",
    "redis, timed, 12",
    "redis, receipts, 13",
    "redis, released, 14",
    "valkey, timed, 80",
    "valkey, stream, 11"
  })
  void payloadHasTheOldestVersionThatHoldsIt(String format, String key, int version) {
    try (TestBroker broker = new TestBroker()) {
      Samples.fill(broker.connection(), Samples.EVERY_FEATURE);
      broker.call("CONFIG", "SET", "rdb-export-format", format);
      byte[] payload = broker.call("DUMP", key).asBytes();
      assertThat((int) payload[payload.length - 10]).isEqualTo(version);
    }
  }

  @Test
  void optionsAreCheckedAndApplied() {
    try (TestBroker broker = new TestBroker()) {
      // What Redis 8.8 dumps for the string 1.
      byte[] one = HexFormat.of().parseHex("00c0010e0054233fc98232058d");
      broker.call("RESTORE", "k", 5000, one, "IDLETIME", 7);
      broker.expect(
          """
          GET k => "1"
          PTTL k => 5000
          RESTORE k 0 x => -BUSYKEY Target key name already exists.
          RESTORE k 0 x REPLACE => -ERR DUMP payload version or checksum are wrong
          RESTORE m -1 x => -ERR Invalid TTL value, must be >= 0
          RESTORE m 0 x FREQ 256 => -ERR Invalid FREQ value, must be >= 0 and <= 255
          RESTORE m 0 x FREQ 1 IDLETIME 1 => -ERR syntax error
          """);
      broker.call("RESTORE", "k", 1, one, "ABSTTL", "REPLACE");
      broker.expect("EXISTS k => 0");
    }
  }

  @Test
  void keyGetsThePastThatThePolicyTracks() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("SET k v");
      byte[] payload = broker.call("DUMP", "k").asBytes();
      broker.run("CONFIG SET maxmemory-policy allkeys-lru");
      broker.call("RESTORE", "idle", 0, payload, "IDLETIME", 1000);
      broker.expect("OBJECT IDLETIME idle => 1000");
      broker.run("CONFIG SET maxmemory-policy allkeys-lfu");
      broker.call("RESTORE", "busy", 0, payload, "FREQ", 100);
      broker.expect("OBJECT FREQ busy => 100");
    }
  }

  @Test
  void readingStopsWhereMemoryEnds() {
    try (TestBroker broker = new TestBroker()) {
      Samples.fill(broker.connection(), "");
      byte[] payload = broker.call("DUMP", "long-list").asBytes();
      RdbInput in = new RdbInput(payload, payload.length);
      ValueReader reader =
          new ValueReader(
              in,
              Code.VERSION_REDIS_5,
              broker.broker().unwrap(Engine.class).keyspace().database(0),
              20_000);
      assertThatThrownBy(() -> reader.read(in.unsignedByte())).hasMessageStartingWith("OOM");
      assertThat(in.offset()).isLessThan(20_000);
    }
  }

  @Test
  void deadlinesOfARepeatedFieldCountAsMemory() {
    String millionFields = "18" + "00".repeat(Long.BYTES) + "80000f4240";
    byte[] payload = HexFormat.of().parseHex(millionFields + "010000".repeat(1_000_000));
    try (TestBroker broker = new TestBroker()) {
      broker.broker().unwrap(Engine.class).settings().setHeap(new HeapShares(32 << 20));
      assertThatThrownBy(() -> broker.call("RESTORE", "k", 0, Samples.seal(payload, 14)))
          .hasMessageStartingWith("OOM");
    }
  }

  @Test
  void restoreWakesABlockedClient() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("RPUSH source a");
      var popped = broker.start("BLPOP target 0");
      broker.call("RESTORE", "target", 0, broker.call("DUMP", "source").asBytes());
      assertThat(popped.join().asList().get(1).asString()).isEqualTo("a");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "00807fffff00, cut off",
    "0181ffffffffffffffff, cut off",
    "00c301807fffff0000, impossible length",
    "00c30203e0ff, compressed string is damaged",
    "020201610161, occurs twice",
    "020201310131, occurs twice",
    "04020161017801610179, occurs twice",
    "05010161000000000000f87f, not a number",
    "0100, empty",
    "00016161, more bytes",
    "1c00, arrays",
    "c800, type 200"
  })
  void badPayloadNamesItsFault(String hex, String cause) {
    try (TestBroker broker = new TestBroker()) {
      broker.run("SET k old");
      byte[] payload = Samples.seal(HexFormat.of().parseHex(hex), 14);
      assertThatThrownBy(() -> broker.call("RESTORE", "k", 0, payload, "REPLACE"))
          .hasMessageContainingAll("Bad data format", cause);
      broker.expect("GET k => \"old\"");
    }
  }

  @Test
  void librariesAreRestoredAllOrNone() {
    try (TestBroker broker = new TestBroker()) {
      broker.call("FUNCTION", "LOAD", LIBRARY.formatted("a", "f", 1));
      broker.call("FUNCTION", "LOAD", LIBRARY.formatted("b", "g", 2));
      byte[] payload = broker.call("FUNCTION", "DUMP").asBytes();
      assertThatThrownBy(() -> broker.call("FUNCTION", "RESTORE", payload))
          .hasMessage("ERR Library a already exists");
      broker.run("FUNCTION FLUSH");
      broker.call("FUNCTION", "LOAD", LIBRARY.formatted("c", "g", 3));
      assertThatThrownBy(() -> broker.call("FUNCTION", "RESTORE", payload, "REPLACE"))
          .hasMessage("ERR Function g already exists");
      broker.expect("FCALL f 0 => -ERR Function not found\nFCALL g 0 => 3");
      broker.call("FUNCTION", "RESTORE", payload, "FLUSH");
      broker.restart(Duration.ZERO);
      broker.expect("FCALL f 0 => 1\nFCALL g 0 => 2");
    }
  }

  @Property(tries = 40, seed = "1")
  void queueComesBackWhole(@ForAll long seed) {
    try (TestBroker broker = new TestBroker()) {
      Random random = new Random(seed);
      broker.call("SCHEDULE.SET", "q", "daily", "CRON", "0 3 * * *", "JOB", "p");
      Samples.work(broker, random, 80);
      broker.advance(Duration.ZERO);
      Map<String, Object> before = TestBroker.dump(broker.broker());
      broker.call("RESTORE", "q", 0, broker.call("DUMP", "q").asBytes(), "REPLACE");
      assertThat(TestBroker.dump(broker.broker())).isEqualTo(before);
      Samples.work(broker, random, 20);
    }
  }

  /** Whatever is accepted must go on working, and closing the broker checks that it replays. */
  @Property(tries = 60, seed = "1")
  void damagedQueueIsRefusedOrWorks(@ForAll long seed) {
    try (TestBroker broker = new TestBroker()) {
      Random random = new Random(seed);
      Samples.work(broker, random, 25);
      byte[] payload = broker.call("DUMP", "q").asBytes();
      for (int i = 0; i < 20; i++) {
        if (restoreDamaged(broker, "q", payload, Code.VERSION_MILLRACE, random)
            && broker.call("TYPE", "q").asString().equals("queue")) {
          Samples.work(broker, random, 15);
          broker.advance(Duration.ofMinutes(5));
        }
      }
    }
  }

  @Property(tries = 15, seed = "1")
  void damagedValueIsRefusedOrDumpsAgain(@ForAll long seed) {
    try (TestBroker broker = new TestBroker()) {
      Random random = new Random(seed);
      Samples.fill(broker.connection(), Samples.EVERY_FEATURE);
      broker.run("XDEL stream 5-0");
      for (Reply key : broker.call("KEYS", "*").asList()) {
        byte[] payload = broker.call("DUMP", key.asBytes()).asBytes();
        for (int i = 0; i < 20; i++) {
          if (restoreDamaged(broker, key.asString(), payload, Code.VERSION_REDIS_8_8, random)) {
            Reply again = broker.call("DUMP", key.asBytes());
            if (!again.isNil()) {
              broker.call("RESTORE", "copy", 0, again.asBytes(), "REPLACE");
            }
          }
        }
      }
    }
  }

  private static boolean restoreDamaged(
      TestBroker broker, String key, byte[] payload, int version, Random random) {
    byte[] body = Samples.damage(Arrays.copyOf(payload, payload.length - 10), random);
    try {
      broker.call("RESTORE", key, 0, Samples.seal(body, version), "REPLACE");
      return true;
    } catch (BrokerException e) {
      assertThat(e).hasMessageStartingWith("ERR Bad data format: ");
      return false;
    }
  }
}
