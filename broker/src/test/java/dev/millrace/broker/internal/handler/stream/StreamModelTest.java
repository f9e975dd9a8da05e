package dev.millrace.broker.internal.handler.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Random commands on a stream and its copy, with snapshots open, beside sorted maps. */
class StreamModelTest {
  private record Delivery(String consumer, long count) {}

  /** A stream whose ids all have sequence 0, with one group. */
  private static final class Model {
    final String key;
    final NavigableMap<Long, List<String>> entries = new TreeMap<>();
    final NavigableMap<Long, Delivery> pending = new TreeMap<>();
    long lastId;
    long deliveredId;

    Model(String key) {
      this.key = key;
    }

    Model copy(String newKey) {
      Model copy = new Model(newKey);
      copy.entries.putAll(entries);
      copy.pending.putAll(pending);
      copy.lastId = lastId;
      copy.deliveredId = deliveredId;
      return copy;
    }

    String show(List<Long> ids) {
      return ids.stream()
          .map(
              id ->
                  List.of(
                      quote(id + "-0"),
                      entries.get(id).stream().map(StreamModelTest::quote).toList()))
          .toList()
          .toString();
    }
  }

  private int tries;

  @Property(tries = 12, seed = "20305", shrinking = ShrinkingMode.OFF)
  void entriesAndDeliveriesMatchAModel(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      broker.call("CONFIG", "SET", "stream-node-max-entries", random.nextInt(12));
      broker.run("XGROUP CREATE s g 0 MKSTREAM");
      List<Model> models = new ArrayList<>(List.of(new Model("s")));
      for (int step = 1; step <= 3_000; step++) {
        step(broker, models.get(random.nextInt(models.size())), random);
        if (step == 1_000) {
          broker.run("COPY s t");
          models.add(models.get(0).copy("t"));
        }
        if (step % 700 == 0) {
          broker.beginSnapshot();
        }
      }
      models.forEach(model -> checkWhole(broker, model));
    }
  }

  @Property(tries = 300, seed = "20306")
  void anyTextIsAnIdExactlyIfItIsTwoUnsignedNumbers(@ForAll("idLike") String text) {
    boolean valid =
        text.matches("\\d+(-\\d+)?")
            && Arrays.stream(text.split("-"))
                .allMatch(part -> new BigInteger(part).bitLength() <= 64);
    assertThat(Ids.tryExact(Bytes.of(text)) != null).isEqualTo(valid);
  }

  @Provide
  Arbitrary<String> idLike() {
    return Arbitraries.of("-", "0", "5", "6", "x", "1844674407370955161", "9999999999")
        .list()
        .ofMaxSize(5)
        .map(parts -> String.join("", parts));
  }

  private static void step(TestBroker broker, Model model, Random random) {
    long id = 1 + random.nextLong(model.lastId + 1);
    String consumer = "c" + random.nextInt(3);
    switch (random.nextInt(12)) {
      case 0 ->
          assertThat(broker.call("XDEL", model.key, id).asLong())
              .isEqualTo(model.entries.remove(id) == null ? 0 : 1);
      case 1 ->
          assertThat(broker.call("XACK", model.key, "g", id).asLong())
              .isEqualTo(model.pending.remove(id) == null ? 0 : 1);
      case 2 -> trim(broker, model, id / 8, random.nextBoolean());
      case 3 -> deliver(broker, model, consumer, 1 + random.nextInt(12));
      case 4 -> claim(broker, model, consumer, id);
      case 5 -> range(broker, model, id, id + random.nextInt(40), 1 + random.nextInt(20));
      default -> add(broker, model, random);
    }
  }

  private static void add(TestBroker broker, Model model, Random random) {
    List<String> strings = new ArrayList<>();
    for (int left = 2 + 2 * random.nextInt(3); left > 0; left--) {
      strings.add(
          random.nextInt(9) == 0 ? "x".repeat(random.nextInt(300)) : "v" + random.nextInt(2));
    }
    model.entries.put(++model.lastId, strings);
    List<Object> arguments = new ArrayList<>(List.of(model.key, model.lastId));
    arguments.addAll(strings);
    broker.call("XADD", arguments.toArray());
  }

  private static void trim(TestBroker broker, Model model, long minId, boolean dropReferences) {
    Map<Long, List<String>> older = model.entries.headMap(minId);
    assertThat(
            broker
                .call("XTRIM", model.key, "MINID", minId, dropReferences ? "DELREF" : "KEEPREF")
                .asLong())
        .isEqualTo(older.size());
    if (dropReferences) {
      older.keySet().forEach(model.pending::remove);
    }
    older.clear();
  }

  private static void deliver(TestBroker broker, Model model, String consumer, int count) {
    List<Long> ids =
        model.entries.tailMap(model.deliveredId, false).keySet().stream().limit(count).toList();
    assertThat(
            broker.call(
                "XREADGROUP", "GROUP", "g", consumer, "COUNT", count, "STREAMS", model.key, ">"))
        .hasToString(ids.isEmpty() ? "nil" : "{" + quote(model.key) + ": " + model.show(ids) + "}");
    for (long id : ids) {
      model.pending.put(id, new Delivery(consumer, 1));
      model.deliveredId = id;
    }
  }

  private static void claim(TestBroker broker, Model model, String consumer, long id) {
    Delivery before = model.pending.remove(id);
    boolean claims = before != null && model.entries.containsKey(id);
    if (claims) {
      model.pending.put(id, new Delivery(consumer, before.count + 1));
    }
    assertThat(broker.call("XCLAIM", model.key, "g", consumer, 0, id))
        .hasToString(model.show(claims ? List.of(id) : List.of()));
  }

  private static void range(TestBroker broker, Model model, long first, long last, int count) {
    NavigableMap<Long, List<String>> within = model.entries.subMap(first, true, last, true);
    assertThat(broker.call("XRANGE", model.key, first, last, "COUNT", count))
        .hasToString(model.show(within.keySet().stream().limit(count).toList()));
    assertThat(broker.call("XREVRANGE", model.key, last, first, "COUNT", count))
        .hasToString(model.show(within.descendingKeySet().stream().limit(count).toList()));
  }

  private static void checkWhole(TestBroker broker, Model model) {
    range(broker, model, 0, model.lastId, Integer.MAX_VALUE);
    for (String consumer : List.of("c0", "c1", "c2")) {
      List<Object> rows = new ArrayList<>();
      model.pending.forEach(
          (id, delivery) -> {
            if (delivery.consumer.equals(consumer)) {
              rows.add(List.of(quote(id + "-0"), quote(consumer), 0, delivery.count));
            }
          });
      assertThat(broker.call("XPENDING", model.key, "g", "-", "+", Integer.MAX_VALUE, consumer))
          .hasToString(rows.toString());
    }
  }

  private static String quote(String text) {
    return '"' + text + '"';
  }
}
