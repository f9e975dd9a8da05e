package dev.millrace.broker.internal.rdb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportTest {
  @TempDir Path directory;

  @ParameterizedTest
  @CsvSource({
    "redis-6.2, none",
    "redis-7.2, functions",
    "redis-7.4, functions field-expiry",
    "redis-8.8, " + Samples.EVERY_FEATURE,
    "valkey-9.1, functions field-expiry"
  })
  void fileOfARealServerHoldsWhatItsCommandsMake(String server, String features)
      throws IOException {
    place(Samples.resource(server + ".rdb"));
    try (TestBroker expected = new TestBroker();
        Broker imported = inMemory(directory)) {
      Samples.fill(expected.connection(), features);
      // Redis 6 keeps no history of a stream.
      String unlike =
          server.equals("redis-6.2")
              ? "active-time|entries-added|entries-read|lag|max-deleted-entry-id"
              : "active-time";
      assertThat(contents(imported, unlike)).isEqualTo(contents(expected.broker(), unlike));
      assertThat(imported.call("FUNCTION", "LIST", "WITHCODE"))
          .isEqualTo(expected.call("FUNCTION", "LIST", "WITHCODE"));
    }
  }

  @Test
  void aModulesAuxiliaryDataIsLeftOut() throws IOException {
    String start = "REDIS0009\u00f7\u0081" + "~\u00df".repeat(4);
    // When it was written, and then an integer, a float, a double and a string.
    String items = "\2\2" + "\1\7" + "\3ffff" + "\4dddddddd" + "\5\3idx";
    String rest = "\0" + "\0\1k\1v" + "\u00ff" + "\0".repeat(8);
    place(Bytes.of(start + items + rest));
    try (Broker broker = inMemory(directory)) {
      assertThat(TestBroker.run(broker, "GET k")).isEqualTo("\"v\"");
    }
    assertRefused(Bytes.of(start + items + "\6" + rest), "module type", "damaged");
  }

  @Test
  void importIsStoredAndHappensOnce() throws IOException {
    Broker.open(directory).close();
    byte[] file = Samples.resource("redis-8.8.rdb");
    place(file);
    Broker.open(directory).close();
    assertThat(directory.resolve("dump.rdb")).hasBinaryContent(file);
    place(Samples.resource("array.rdb"));
    try (Broker broker = Broker.open(directory)) {
      assertThat(TestBroker.run(broker, "GET text")).isEqualTo("\"hello\"");
      broker.call("FLUSHALL");
    }
    place(file);
    try (Broker broker = Broker.open(directory)) {
      assertThat(TestBroker.run(broker, "DBSIZE")).isEqualTo("0");
      assertThat(TestBroker.run(broker, "FCALL seven 0")).isEqualTo("7");
    }
  }

  @Test
  void failedImportLeavesNothingAndIsTriedAgain() throws IOException {
    byte[] file = Samples.resource("redis-8.8.rdb");
    assertRefused(Samples.resource("array.rdb"), "key \"tiles\" in database 0", "arrays");
    assertRefused(Samples.resource("vector-set.rdb"), "points", "vector sets");
    assertRefused(Arrays.copyOf(file, file.length - 20), "cut off");
    assertRefused(Arrays.copyOf(file, file.length + 1), "more bytes follow");
    assertRefused(Bytes.of(Bytes.text(file).replace("hello", "jello")), "checksum");
    assertRefused(
        Bytes.of(Bytes.text(file).replace("REDIS0014", "REDIS0015")), "REDIS0015", "newer");
    assertRefused(Bytes.EMPTY, "no RDB file");
    Files.delete(directory.resolve("dump.rdb"));
    try (Broker broker = Broker.open(directory)) {
      assertThat(TestBroker.run(broker, "DBSIZE")).isEqualTo("0");
    }
    Files.write(directory.resolve("other.rdb"), file);
    try (Broker broker =
        Broker.builder().directory(directory).config("dbfilename", "other.rdb").build()) {
      assertThat(TestBroker.run(broker, "GET text")).isEqualTo("\"hello\"");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"appendonly.aof", "appendonlydir"})
  void aofIsNeverIgnored(String name) throws IOException {
    Files.createFile(directory.resolve(name));
    assertRefused(Samples.resource("redis-8.8.rdb"), name, "redis-cli SAVE");
  }

  /** The checksum is zeroed, so that damage which the reader lets through gets imported. */
  @Property(tries = 500, seed = "1")
  void damagedFileIsRefusedOrImported(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] file =
        Samples.resource(
            List.of("redis-6.2.rdb", "redis-8.8.rdb", "valkey-9.1.rdb").get(random.nextInt(3)));
    Arrays.fill(file, file.length - Long.BYTES, file.length, (byte) 0);
    Path scratch = Files.createTempDirectory("millrace-import");
    Path dump = Files.write(scratch.resolve("dump.rdb"), Samples.damage(file, random));
    try (Broker broker = inMemory(scratch)) {
      for (Reply key : broker.call("KEYS", "*").asList()) {
        Reply payload = broker.call("DUMP", key.asBytes());
        if (!payload.isNil()) {
          broker.call("RESTORE", "copy", 0, payload.asBytes(), "REPLACE");
        }
      }
    } catch (JournalException e) {
      assertThat(e).hasMessageContaining("Nothing was imported");
    } finally {
      Files.delete(dump);
      Files.delete(scratch);
    }
  }

  private void assertRefused(byte[] file, String... words) throws IOException {
    place(file);
    assertThatThrownBy(() -> Broker.open(directory))
        .isInstanceOf(JournalException.class)
        .hasMessageContainingAll(words);
  }

  private void place(byte[] file) throws IOException {
    Files.write(directory.resolve("dump.rdb"), file);
  }

  private static Broker inMemory(Path directory) {
    return Broker.builder()
        .directory(directory)
        .config("appendonly", "no")
        .config("save", "")
        .clock(new ManualClock(TestBroker.START))
        .build();
  }

  private static Map<String, Object> contents(Broker broker, String ignoredStreamFacts) {
    Map<String, Object> data = TestBroker.dump(broker);
    data.replaceAll(
        (key, facts) ->
            facts.toString().contains("last-generated-id")
                ? facts.toString().replaceAll("(" + ignoredStreamFacts + ")\\W+[-\\w]+", "")
                : facts);
    return data;
  }
}
