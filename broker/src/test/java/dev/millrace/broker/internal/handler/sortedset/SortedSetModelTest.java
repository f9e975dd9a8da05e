package dev.millrace.broker.internal.handler.sortedset;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

class SortedSetModelTest {
  private static final int STEPS = 2_400;

  /** The set grows past its index and its first leaf, drains, and does both again. */
  @Property(tries = 6, seed = "30117", shrinking = ShrinkingMode.OFF)
  void behavesLikeASortedMapAcrossSnapshotsAndCopies(@ForAll long seed) {
    Random random = new Random(seed);
    Map<String, Double> model = new HashMap<>();
    try (TestBroker broker = new TestBroker()) {
      List<String> copied = List.of();
      for (int step = 0; step < STEPS; step++) {
        boolean growing = step % (STEPS / 2) < STEPS / 3;
        if (random.nextInt(20) < (growing ? 19 : 4)) {
          add(broker, model, random);
        } else {
          remove(broker, model, random);
        }
        checkReads(broker, model, random);
        if (step % 300 == 150) {
          assertThat(broker.call("ZRANGE", "copy", 0, -1).asStrings()).isEqualTo(copied);
          broker.run("DEL copy");
          broker.run("COPY z copy");
          copied = sorted(model);
          broker.beginSnapshot();
          assertThat(scanned(broker)).isEqualTo(model);
        }
      }
    }
  }

  @Property(tries = 30, seed = "30118", shrinking = ShrinkingMode.OFF)
  void combinationsMatchTheirDefinitions(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker broker = new TestBroker()) {
      Map<String, Double> first = filled(broker, "x", random);
      Map<String, Double> second = filled(broker, "y", random);
      Map<String, Double> union = new HashMap<>(first);
      second.forEach((member, score) -> union.merge(member, 2 * score, Double::sum));
      List<String> all = sorted(union);

      broker.run("ZUNIONSTORE z 2 x y WEIGHTS 1 2");
      assertThat(scanned(broker)).isEqualTo(union);
      assertThat(broker.call("ZINTER", 2, "x", "y", "WEIGHTS", 1, 2).asStrings())
          .isEqualTo(all.stream().filter(first::containsKey).filter(second::containsKey).toList());
      first.keySet().removeAll(second.keySet());
      assertThat(broker.call("ZDIFF", 2, "x", "y").asStrings()).isEqualTo(sorted(first));
    }
  }

  private static Map<String, Double> filled(TestBroker broker, String key, Random random) {
    Map<String, Double> model = new HashMap<>();
    for (int left = random.nextInt(1 << random.nextInt(9)); left > 0; left--) {
      String member = member(random);
      model.put(member, score(random));
      broker.call("ZADD", key, model.get(member), member);
    }
    return model;
  }

  private static void add(TestBroker broker, Map<String, Double> model, Random random) {
    String member = member(random);
    double score = score(random);
    if (random.nextBoolean()) {
      assertThat(broker.call("ZADD", "z", score, member).asLong())
          .isEqualTo(model.put(member, score) == null ? 1 : 0);
    } else {
      assertThat(broker.call("ZINCRBY", "z", score, member).asDouble())
          .isEqualTo(model.merge(member, score, Double::sum));
    }
  }

  private static void remove(TestBroker broker, Map<String, Double> model, Random random) {
    List<String> order = sorted(model);
    int from = random.nextInt(order.size() + 1);
    List<String> run = order.subList(from, Math.min(from + 3, order.size()));
    if (random.nextBoolean()) {
      assertThat(broker.call("ZREMRANGEBYRANK", "z", from, from + 2).asLong())
          .isEqualTo(run.size());
      run.forEach(model::remove);
    } else if (random.nextBoolean() || order.isEmpty()) {
      String member = member(random);
      assertThat(broker.call("ZREM", "z", member).asLong())
          .isEqualTo(model.remove(member) == null ? 0 : 1);
    } else {
      boolean max = random.nextBoolean();
      String end = order.get(max ? order.size() - 1 : 0);
      assertThat(broker.call(max ? "ZPOPMAX" : "ZPOPMIN", "z").asList())
          .containsExactly(new Reply.Bulk(Bytes.of(end)), new Reply.Real(model.remove(end)));
    }
  }

  private static void checkReads(TestBroker broker, Map<String, Double> model, Random random) {
    List<String> order = sorted(model);
    String member = member(random);
    assertThat(broker.run("ZRANK z " + member))
        .isEqualTo(model.containsKey(member) ? "" + order.indexOf(member) : "nil");
    double min = score(random);
    double max = score(random);
    assertThat(broker.call("ZRANGEBYSCORE", "z", "(" + min, max, "LIMIT", 2, 70).asStrings())
        .isEqualTo(
            order.stream()
                .filter(each -> model.get(each) > min && model.get(each) <= max)
                .skip(2)
                .limit(70)
                .toList());
  }

  private static Map<String, Double> scanned(TestBroker broker) {
    Map<String, Double> found = new HashMap<>();
    String cursor = "0";
    do {
      List<Reply> page = broker.call("ZSCAN", "z", cursor).asList();
      cursor = page.get(0).asString();
      List<String> flat = page.get(1).asStrings();
      for (int i = 0; i < flat.size(); i += 2) {
        found.put(flat.get(i), Double.valueOf(flat.get(i + 1)));
      }
    } while (!cursor.equals("0"));
    return found;
  }

  private static List<String> sorted(Map<String, Double> model) {
    return model.keySet().stream()
        .sorted(Comparator.<String, Double>comparing(model::get).thenComparing(member -> member))
        .toList();
  }

  private static String member(Random random) {
    return "m" + random.nextInt(300);
  }

  private static double score(Random random) {
    return (random.nextInt(80) - 40) / 4.0;
  }
}
