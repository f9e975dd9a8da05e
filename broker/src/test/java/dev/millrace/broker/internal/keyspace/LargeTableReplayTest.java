package dev.millrace.broker.internal.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A large table is loaded in its own order, and its log is replayed with a look-ahead. */
class LargeTableReplayTest {
  private static final int KEYS = 12_000;

  private final Random random = new Random(1);
  private final Map<String, String> model = new HashMap<>();

  @TempDir Path directory;

  @Test
  void aSnapshotAndTheLogAfterItComeBackWholeAndInTheSameOrder() {
    List<String> order;
    try (Broker broker = open()) {
      write(broker, 2 * KEYS);
      broker.call("SAVE");
      write(broker, KEYS / 4);
      order = orderOf(broker);
    }
    try (Broker broker = open()) {
      assertThat(orderOf(broker)).isEqualTo(order);
      assertThat(broker.call("DBSIZE").asLong()).isEqualTo(model.size());
      model.forEach(
          (key, value) -> assertThat(broker.call("GET", key).asString()).isEqualTo(value));
      // The table that was made at its full size must shrink like any other.
      model.keySet().forEach(key -> assertThat(broker.call("DEL", key).asLong()).isOne());
      broker.call("SET", "last", "value");
      assertThat(broker.call("RANDOMKEY").asString()).isEqualTo("last");
    }
  }

  private Broker open() {
    return Broker.builder()
        .seed(random.nextLong())
        .config("dir", directory.toString())
        .config("appendfsync", "no")
        .build();
  }

  /** Each record has a run of strings, and some are followed by other effects. */
  private void write(Broker broker, int count) {
    for (int written = 0; written < count; written += 40) {
      Object[] command = new Object[2 * 40];
      for (int i = 0; i < command.length; i += 2) {
        String key = "key:" + random.nextInt(KEYS);
        String value = "v".repeat(random.nextInt(4)) + written;
        command[i] = key;
        command[i + 1] = value;
        model.put(key, value);
      }
      broker.call("MSET", command);
      String key = "key:" + random.nextInt(KEYS);
      broker.call("APPEND", key, "+");
      model.merge(key, "+", String::concat);
    }
  }

  /** Keys that lie so far apart in the table that only its seed decides their order. */
  private static List<String> orderOf(Broker broker) {
    return broker.call("KEYS", "key:?000").asStrings();
  }
}
