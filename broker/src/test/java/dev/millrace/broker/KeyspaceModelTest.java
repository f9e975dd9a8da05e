package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class KeyspaceModelTest {
  private static final long NEVER = Long.MAX_VALUE;

  private record Held(String value, long deadline, int arrival) {}

  private int tries;

  /** Enough keys to split and merge table segments, and to fill several pages of timers. */
  @Property(tries = 6, seed = "20301", shrinking = ShrinkingMode.OFF)
  void keysAndTheirExpiryOrderMatchAModel(@ForAll long seed) {
    Random random = new Random(seed);
    Map<String, Held> model = new HashMap<>();
    List<String> expired = new ArrayList<>();
    List<String> heard = new CopyOnWriteArrayList<>();
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      broker.run("CONFIG SET notify-keyspace-events Ex");
      Subscription events =
          broker.broker().subscribe(message -> heard.add(message.text()), "__keyevent@0__:expired");
      int scale = broker.isAllCold() ? 100 : 1_000;
      long now = 0;
      for (int step = 1; step <= 24 * scale; step++) {
        String key = "k" + random.nextInt(6 * scale);
        boolean shrinking = step > 12 * scale;
        if (random.nextInt(10) < (shrinking ? 9 : 1)) {
          assertThat(broker.broker().del(key)).isEqualTo(model.remove(key) == null ? 0 : 1);
        } else {
          set(
              broker,
              model,
              key,
              random.nextBoolean() ? NEVER : now + 1 + random.nextInt(99),
              step);
        }
        if (step % (2 * scale) == 0) {
          now += 10;
          broker.advance(Duration.ofMillis(10));
          expired.addAll(expire(model, now));
          assertThat(broker.call("DBSIZE").asLong()).isEqualTo(model.size());
        }
        if (step == 9 * scale) {
          broker.beginSnapshot();
        }
      }
      model.forEach((key, held) -> assertThat(broker.broker().get(key)).contains(held.value()));
      assertThat(model).containsKey(broker.call("RANDOMKEY").asString());
      events.close();
      events.ended().join();
    }
    assertThat(heard).isNotEmpty().isEqualTo(expired);
  }

  private static void set(
      TestBroker broker, Map<String, Held> model, String key, long deadline, int step) {
    String value = "v" + step;
    model.put(key, new Held(value, deadline, step));
    long atMillis = TestBroker.START.toEpochMilli() + deadline;
    broker.run("SET " + key + " " + value + (deadline == NEVER ? "" : " PXAT " + atMillis));
  }

  private static List<String> expire(Map<String, Held> model, long now) {
    Comparator<Held> order = Comparator.comparingLong(Held::deadline).thenComparing(Held::arrival);
    List<String> due =
        model.keySet().stream()
            .filter(key -> model.get(key).deadline() <= now)
            .sorted(Comparator.comparing(model::get, order))
            .toList();
    due.forEach(model::remove);
    return due;
  }
}
