package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Enough keys for the tables to split, grow and merge, and for the timers to fill many pages. */
class LargeKeyspaceTest {
  private static final int KEYS = 200_000;
  private static final int SECONDS = 3;
  private static final int NEVER = Integer.MAX_VALUE;

  @Property(tries = 1, seed = "20317", shrinking = ShrinkingMode.OFF)
  void keysAreFoundAndScannedUntilTheyExpire(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Map<String, Integer> lastSecond = new HashMap<>();
    try (TestBroker broker = new TestBroker()) {
      for (int step = 0; step < 2 * KEYS; step++) {
        String key = "key:" + random.nextInt(KEYS);
        int seconds = 1 + random.nextInt(SECONDS);
        switch (random.nextInt(20)) {
          case 0, 1 -> {
            assertThat(broker.call("DEL", key).asLong() == 1)
                .isEqualTo(lastSecond.remove(key) != null);
          }
          case 2 -> {
            broker.call("SET", key, step);
            lastSecond.put(key, NEVER);
          }
          default -> {
            broker.call("SET", key, step, "EX", seconds);
            lastSecond.put(key, seconds);
          }
        }
      }
      for (int second = 0; second <= SECONDS; second++) {
        int now = second;
        lastSecond.values().removeIf(last -> last <= now);
        assertThat(broker.call("DBSIZE").asLong()).isEqualTo(lastSecond.size());
        assertThat(scanned(broker).stream().sorted().toList())
            .isEqualTo(lastSecond.keySet().stream().sorted().toList());
        broker.advance(Duration.ofSeconds(1));
      }
    }
  }

  private static List<String> scanned(TestBroker broker) {
    List<String> keys = new ArrayList<>();
    String cursor = "0";
    do {
      List<Reply> page = broker.call("SCAN", cursor, "COUNT", 7).asList();
      cursor = page.get(0).asString();
      keys.addAll(page.get(1).asStrings());
    } while (!cursor.equals("0"));
    return keys;
  }
}
