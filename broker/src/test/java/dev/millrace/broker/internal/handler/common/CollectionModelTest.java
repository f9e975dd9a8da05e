package dev.millrace.broker.internal.handler.common;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Each run grows a value past its compact form, forks it twice, and shrinks it again. */
class CollectionModelTest {
  private static final int STEPS = 5_000;
  private static final long NEVER = Long.MAX_VALUE;

  private record Field(String value, long deadline) {}

  private int tries;

  @Property(tries = 6, seed = "4101", shrinking = ShrinkingMode.OFF)
  void aListMatchesAModel(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> model = new ArrayList<>();
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      run(
          broker,
          random,
          key -> strings(broker.call("LRANGE", key, 0, -1)),
          model,
          growing -> {
            String element = text(random, 300);
            if (growing || model.isEmpty()) {
              addElement(broker, random, model, element);
            } else {
              removeElements(broker, random, model);
            }
            assertThat(broker.call("LLEN", "k").asLong()).isEqualTo(model.size());
          });
    }
  }

  @Property(tries = 3, seed = "4105", shrinking = ShrinkingMode.OFF)
  void aListOfManyChunksFindsEachIndexAfterAnyChange(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> model = new ArrayList<>();
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      for (int step = 0; step < 600; step++) {
        if (model.size() < 15_000) {
          List<String> added = random.ints(3_000).mapToObj(String::valueOf).toList();
          broker.call("RPUSH", Stream.concat(Stream.of("k"), added.stream()).toArray());
          model.addAll(added);
        } else if (random.nextInt(5) == 0) {
          int count = random.nextInt(900);
          broker.call("LPOP", "k", count);
          model.subList(0, count).clear();
        } else if (random.nextBoolean()) {
          addElement(broker, random, model, text(random, 300));
        } else {
          removeElements(broker, random, model);
        }
        int index = random.nextInt(model.size());
        assertThat(broker.call("LINDEX", "k", index).asString()).isEqualTo(model.get(index));
      }
    }
  }

  @Property(tries = 6, seed = "4102", shrinking = ShrinkingMode.OFF)
  void aHashMatchesAModel(@ForAll long seed) {
    Random random = new Random(seed);
    Map<String, Field> model = new HashMap<>();
    long[] now = {TestBroker.START.toEpochMilli()};
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      run(
          broker,
          random,
          key -> fieldsOf(broker, key),
          model,
          growing -> {
            String field = text(random, 1_500);
            if (growing) {
              setField(broker, random, model, field, now[0]);
            } else {
              assertThat(broker.call("HDEL", "k", field).asLong())
                  .isEqualTo(model.remove(field) == null ? 0 : 1);
            }
            assertThat(broker.call("HLEN", "k").asLong()).isEqualTo(model.size());
            if (random.nextInt(50) == 0) {
              now[0]++;
              broker.advance(Duration.ofMillis(1));
              model.values().removeIf(held -> held.deadline() <= now[0]);
            }
          });
    }
  }

  @Property(tries = 6, seed = "4103", shrinking = ShrinkingMode.OFF)
  void aSetMatchesAModel(@ForAll long seed) {
    Random random = new Random(seed);
    Set<String> model = new HashSet<>();
    int integersUntilSize = random.nextInt(900);
    try (TestBroker broker = new TestBroker()) {
      run(
          broker,
          random,
          key -> new HashSet<>(strings(broker.call("SMEMBERS", key))),
          model,
          growing -> {
            String member =
                model.size() < integersUntilSize
                    ? "" + random.nextInt(-999, 999)
                    : text(random, 999);
            if (growing) {
              assertThat(broker.call("SADD", "k", member).asLong() == 1)
                  .isEqualTo(model.add(member));
            } else if (random.nextBoolean()) {
              assertThat(broker.call("SREM", "k", member).asLong() == 1)
                  .isEqualTo(model.remove(member));
            } else {
              strings(broker.call("SPOP", "k", 2))
                  .forEach(popped -> assertThat(model.remove(popped)).isTrue());
            }
            assertThat(broker.call("SCARD", "k").asLong()).isEqualTo(model.size());
          });
    }
  }

  @Property(tries = 4, seed = "4104", shrinking = ShrinkingMode.OFF)
  void aScanFindsWhatStaysWhileOthersComeAndGo(@ForAll long seed) {
    Random random = new Random(seed);
    List<String> staying = IntStream.range(0, 600).mapToObj(i -> "stays" + i).toList();
    Set<String> found = new HashSet<>();
    try (TestBroker broker = new TestBroker()) {
      staying.forEach(member -> broker.call("SADD", "k", member));
      String cursor = "0";
      do {
        List<Reply> page = broker.call("SSCAN", "k", cursor, "COUNT", 100).asList();
        cursor = page.get(0).asString();
        found.addAll(strings(page.get(1)));
        Stream<Object> passing = IntStream.range(0, 2_000).mapToObj(i -> "passes" + i);
        broker.call(
            random.nextBoolean() ? "SADD" : "SREM",
            Stream.concat(Stream.of("k"), passing).toArray());
      } while (!cursor.equals("0"));
    }
    assertThat(found.containsAll(staying)).isTrue();
  }

  /** Takes steps on the key {@code k}. A copy and an open snapshot must not see the later ones. */
  private static <M> void run(
      TestBroker broker, Random random, Function<String, M> read, M model, Consumer<Boolean> step) {
    int steps = broker.isAllCold() ? STEPS / 4 : STEPS;
    int snapshotStep = random.nextInt(steps);
    int copyStep = random.nextInt(steps / 2);
    M copied = null;
    for (int i = 0; i < steps; i++) {
      step.accept(random.nextInt(10) < (i < steps / 2 ? 9 : 2));
      if (i == snapshotStep) {
        broker.beginSnapshot();
      }
      if (i == copyStep) {
        broker.run("COPY k copy");
        copied = read.apply("copy");
        assertThat(copied).isEqualTo(model);
      }
      if (i % 1_000 == 0) {
        assertThat(read.apply("k")).isEqualTo(model);
      }
    }
    assertThat(read.apply("k")).isEqualTo(model);
    assertThat(read.apply("copy")).isEqualTo(stillLive(copied, broker));
  }

  /** A hash's copy goes on losing the fields that come due. */
  private static Object stillLive(Object copied, TestBroker broker) {
    if (copied instanceof Map<?, ?> fields) {
      List<Reply> time = broker.call("TIME").asList();
      long now =
          Long.parseLong(time.get(0).asString()) * 1_000
              + Long.parseLong(time.get(1).asString()) / 1_000;
      fields.values().removeIf(field -> ((Field) field).deadline() <= now);
    }
    return copied;
  }

  private static void addElement(
      TestBroker broker, Random random, List<String> model, String element) {
    switch (random.nextInt(model.isEmpty() ? 2 : 4)) {
      case 0 -> {
        broker.call("LPUSH", "k", element);
        model.add(0, element);
      }
      case 1 -> {
        broker.call("RPUSH", "k", element);
        model.add(element);
      }
      case 2 -> {
        String pivot = model.get(random.nextInt(model.size()));
        broker.call("LINSERT", "k", "AFTER", pivot, element);
        model.add(model.indexOf(pivot) + 1, element);
      }
      default -> {
        int index = random.nextInt(model.size());
        broker.call("LSET", "k", index, element);
        model.set(index, element);
      }
    }
  }

  private static void removeElements(TestBroker broker, Random random, List<String> model) {
    String element = model.get(random.nextInt(model.size()));
    switch (random.nextInt(12)) {
      case 0 -> {
        broker.call("LREM", "k", 0, element);
        model.removeIf(element::equals);
      }
      case 1 -> {
        broker.call("LTRIM", "k", 2, -1);
        model.subList(0, Math.min(2, model.size())).clear();
      }
      case 2, 3, 4 ->
          assertThat(broker.call("RPOP", "k").asString()).isEqualTo(model.remove(model.size() - 1));
      default -> {
        broker.call("LREM", "k", -1, element);
        model.remove(model.lastIndexOf(element));
      }
    }
  }

  private static void setField(
      TestBroker broker, Random random, Map<String, Field> model, String field, long now) {
    String value = text(random, 99);
    long deadline = now + 1 + random.nextInt(80);
    switch (random.nextInt(4)) {
      case 0 -> {
        broker.call("HSETEX", "k", "PXAT", deadline, "FIELDS", 1, field, value);
        model.put(field, new Field(value, deadline));
      }
      case 1 -> {
        broker.call("HPEXPIREAT", "k", deadline, "LT", "FIELDS", 1, field);
        model.computeIfPresent(
            field, (name, old) -> new Field(old.value(), Math.min(old.deadline(), deadline)));
      }
      default -> {
        broker.call("HSET", "k", field, value);
        model.put(field, new Field(value, NEVER));
      }
    }
  }

  private static Map<String, Field> fieldsOf(TestBroker broker, String key) {
    Map<String, Field> fields = new HashMap<>();
    broker
        .call("HGETALL", key)
        .asMap()
        .forEach(
            (field, value) -> {
              long deadline =
                  broker.call("HPEXPIRETIME", key, "FIELDS", 1, field).asList().get(0).asLong();
              fields.put(field, new Field(value.asString(), deadline == -1 ? NEVER : deadline));
            });
    return fields;
  }

  /** One of so many strings: mostly short, but one is empty and some are too long to pack. */
  private static String text(Random random, int kinds) {
    int kind = random.nextInt(kinds);
    return kind == 0 ? "" : "t".repeat(kind % 29 == 0 ? 1_100 : kind % 40) + kind;
  }

  private static List<String> strings(Reply reply) {
    return reply.asList().stream().map(Reply::asString).toList();
  }
}
