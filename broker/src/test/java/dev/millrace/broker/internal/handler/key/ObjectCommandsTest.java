package dev.millrace.broker.internal.handler.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ObjectCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void encodingsHaveRedisNames() {
    String wide = "x".repeat(9_000);
    List.of(
            "SET int 12",
            "SET embstr a",
            "SET raw " + wide,
            "RPUSH listpack a",
            "RPUSH quicklist " + wide,
            "HSET hashtable f " + wide,
            "HSETEX listpackex EX 9 FIELDS 1 f v",
            "ZADD skiplist 1 " + wide,
            "XADD stream * f v")
        .forEach(broker::run);
    assertThat(broker.call("KEYS", "*").asList())
        .hasSize(9)
        .allSatisfy(
            key -> assertThat(broker.call("OBJECT", "ENCODING", key.asBytes())).isEqualTo(key));
    broker.expect("OBJECT ENCODING missing => nil\nOBJECT REFCOUNT int => 1");
    assertThat(broker.run("OBJECT IDLETIME int")).startsWith("-ERR");
  }

  @Test
  void copyingKeepsAnEditedStringRaw() {
    broker.expect(
        """
        SET a 1 => OK
        APPEND a 2 => 2
        COPY a b => 1
        OBJECT ENCODING a => "raw"
        OBJECT ENCODING b => "raw"
        """);
  }

  @Test
  void usageFollowsAValueUpAndDown() {
    IntStream.range(0, 1_000).forEach(i -> broker.call("HSET", "h", i, "x".repeat(100)));
    assertThat(broker.call("MEMORY", "USAGE", "h").asLong()).isBetween(100_000L, 160_000L);
    IntStream.range(1, 1_000).forEach(i -> broker.call("HDEL", "h", i));
    assertThat(broker.call("MEMORY", "USAGE", "h", "SAMPLES", 0).asLong()).isBetween(100L, 1_000L);
    assertThat(broker.call("MEMORY", "STATS").asMap().get("keys.count").asLong()).isOne();
    assertThat(broker.run("MEMORY DOCTOR")).contains("leaves room");
  }
}
