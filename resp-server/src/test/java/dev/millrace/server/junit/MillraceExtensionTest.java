package dev.millrace.server.junit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The static classes here run only through {@link Suites}. */
class MillraceExtensionTest {
  private static final String EVENTS = "notify-keyspace-events";

  @Test
  void parallelTestsEachGetAServerThatThenCloses() {
    Suites.assertPass(List.of(Own.class), 8);
    assertThat(Own.SEEN)
        .hasSize(8)
        .allMatch(server -> server.broker().unwrap(Engine.class).isClosed());
  }

  @Test
  void classesThatInheritAStaticFieldTakeTurnsOnAServerThatStaysOpen() {
    Suites.assertPass(List.of(First.class, Second.class), 16);
    try (MillraceServer server = Shared.redis) {
      assertThat(server.dump()).isEmpty();
    }
  }

  @Test
  void settingsFromBeforeTheTestsStay() {
    Suites.assertPass(List.of(OneInstance.class), 3);
  }

  @Test
  void aSharedServerCannotHaveTwoSetsOfOptions() {
    assertThat(Suites.run(List.of(Disagreeing.class)).getFailures().get(0).getException())
        .hasMessageContaining("cannot have other options");
  }

  private static void useAlone(MillraceServer server) {
    for (int count = 1; count <= 100; count++) {
      assertThat(server.incrBy("count", 1)).isEqualTo(count);
      LockSupport.parkNanos(10_000);
    }
  }

  @InSuitesOnly
  @MillraceTest(config = "maxclients 77")
  static class Own {
    static final Set<MillraceServer> SEEN = ConcurrentHashMap.newKeySet();
    MillraceServer field;

    @RepeatedTest(4)
    void test(MillraceServer parameter) {
      assertThat(parameter).isSameAs(field);
      assertThat(field.call("CONFIG", "GET", "maxclients").toString()).contains("77");
      SEEN.add(field);
      useAlone(field);
    }

    @Nested
    class Inner {
      @RepeatedTest(4)
      void inner(MillraceServer parameter) {
        test(parameter);
      }
    }
  }

  @InSuitesOnly
  @MillraceTest
  abstract static class Shared {
    static MillraceServer redis;

    @RepeatedTest(8)
    void test(MillraceServer parameter) {
      assertThat(parameter).isSameAs(redis);
      useAlone(redis);
    }
  }

  static class First extends Shared {}

  static class Second extends Shared {}

  @MillraceTest(cluster = true)
  static class Disagreeing extends Shared {}

  @InSuitesOnly
  @MillraceTest
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  static class OneInstance {
    MillraceServer redis;

    @BeforeAll
    void startLikeAFramework() {
      redis.call("CONFIG", "SET", EVENTS, "xE");
    }

    @RepeatedTest(3)
    void test() {
      assertThat(redis.call("CONFIG", "GET", EVENTS).asMap().get(EVENTS).asString())
          .isEqualTo("xE");
      redis.call("CONFIG", "SET", EVENTS, "KEA");
      useAlone(redis);
    }
  }
}
