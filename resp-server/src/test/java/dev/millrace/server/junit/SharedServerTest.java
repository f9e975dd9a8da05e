package dev.millrace.server.junit;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.DynamicNode;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.TestInstancePostProcessor;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What tests find on a server that they share. The static classes run through {@link Suites}. */
class SharedServerTest {
  @Test
  void eachTestFindsWhatContextsSetUpAndNothingElse() {
    Suites.assertPass(List.of(EarlyA.class, EarlyB.class), 6);
    Suites.assertPass(List.of(Later.class, EarlyA.class), 6);
    try (MillraceServer server = WithContext.redis) {
      assertThat(server.call("KEYS", "*").asStrings())
          .containsExactlyInAnyOrder("reports", "orders", "token", "later", "seeded");
    }
  }

  @Test
  void noKindOfTestDeadlocksOrSharesData() {
    Suites.assertPass(List.of(MixedA.class, MixedB.class), 2 * (2 * 6 + 3 + 2 + 1));
    Mixed.redis.close();
  }

  @Test
  void dynamicTestsAlsoShareNothingOnAServerOfTheirFactory() {
    Suites.assertPass(List.of(OwnFactory.class), 6);
  }

  @Test
  void testsWithServersOfTheirOwnStillRunAtOnce() {
    Suites.assertPass(List.of(Meeting.class), 2);
  }

  @Test
  void aCheckpointOutlastsResetsAndItsTimesStartOver() {
    try (MillraceServer redis = MillraceServer.builder().manualClock().start();
        BrokerConnection reader = redis.broker().connect()) {
      setUpAnApplication(redis);
      redis.advance(ofMinutes(20));
      redis.checkpoint();
      CompletableFuture<Reply> read =
          reader.callAsync("XREADGROUP", "GROUP", "g", "c", "BLOCK", 0, "STREAMS", "orders", ">");

      redis.reset();

      assertThat(redis.call("PTTL", "token").asLong()).isEqualTo(ofMinutes(100).toMillis());
      redis.advance(ofHours(1).minusMillis(1));
      assertThat(waiting(redis, "reports")).isZero();
      redis.advance(ofMillis(1));
      assertThat(waiting(redis, "reports")).isOne();
      redis.call("XADD", "orders", "1-1", "f", "v");
      assertThat(read.join().toString()).contains("1-1");
    }
  }

  private static void setUpAnApplication(MillraceServer redis) {
    try (BrokerConnection app = redis.broker().connect()) {
      app.call("SCHEDULE.SET", "reports", "hourly", "EVERY", 3_600_000, "JOB", "sales");
      app.call("QUEUE.CONFIG", "reports", "concurrency", 7);
      app.call("EXPIRY.ROUTE", "SET", "carts", "cart:*", "other", "WHEN", "/a", "1", "ones");
      app.call("XGROUP", "CREATE", "orders", "g", "$", "MKSTREAM");
      app.call("SET", "token", "t", "EX", 7200);
      app.call("SCRIPT", "LOAD", "return 1");
      app.call("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() end)");
    }
  }

  private static long waiting(MillraceServer redis, String queue) {
    return redis.call("QUEUE.COUNTS", queue).asMap().get("waiting").asLong();
  }

  /** Starts with the first instance of any class, and is then cached, as a Spring context is. */
  static class Context implements TestInstancePostProcessor {
    private static BrokerConnection connection;

    @Override
    public void postProcessTestInstance(Object instance, ExtensionContext context) {
      if (connection == null) {
        setUpAnApplication(WithContext.redis);
        connection = WithContext.redis.broker().connect();
        connection.call("PING");
      } else {
        // A handler that the last test began has outlived it.
        CompletableFuture.runAsync(() -> connection.call("SET", "straggler", "1")).join();
      }
    }
  }

  static class LaterContext implements TestInstancePostProcessor {
    private static boolean started;

    @Override
    public void postProcessTestInstance(Object instance, ExtensionContext context) {
      if (!started) {
        started = true;
        CompletableFuture.runAsync(
                () -> {
                  try (BrokerConnection app = WithContext.redis.broker().connect()) {
                    app.call("XGROUP", "CREATE", "orders", "second", "$");
                    app.call("SET", "later", "1");
                  }
                })
            .join();
      }
    }
  }

  @InSuitesOnly
  @MillraceTest(manualClock = true)
  @ExtendWith(Context.class)
  abstract static class WithContext {
    static MillraceServer redis;

    @RepeatedTest(3)
    void test() {
      assertThat(redis.call("EXISTS", "straggler", "ones", "cart:1").asLong()).isZero();
      assertThat(redis.call("QUEUE.INFO", "reports").asMap().get("concurrency").asLong())
          .isEqualTo(7);
      assertThat(redis.call("XLEN", "orders").asLong()).isZero();
      redis.call("EVALSHA", "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", 0);
      redis.call("FCALL", "f", 0);
      redis.set("cart:1", "{\"a\":1}", ofMinutes(1));

      redis.advance(ofHours(1));

      assertThat(waiting(redis, "reports")).isOne();
      assertThat(waiting(redis, "ones")).isOne();
      assertThat(redis.call("XGROUP", "DESTROY", "orders", "g").asLong()).isOne();
      redis.call("XADD", "orders", "*", "f", "v");
      redis.call("SCHEDULE.DEL", "reports", "hourly");
      redis.call("EXPIRY.ROUTE", "DEL", "carts");
      redis.call("FUNCTION", "FLUSH");
    }
  }

  static class EarlyA extends WithContext {}

  static class EarlyB extends WithContext {}

  @ExtendWith(LaterContext.class)
  static class Later extends WithContext {
    @BeforeAll
    static void seed() {
      CompletableFuture.runAsync(() -> redis.set("seeded", "1")).join();
    }

    @BeforeEach
    void findsItsOwnContextToo() {
      assertThat(redis.call("EXISTS", "later", "seeded").asLong()).isEqualTo(2);
      assertThat(redis.call("XINFO", "GROUPS", "orders").asList()).hasSize(2);
    }
  }

  private static void useAlone(MillraceServer server) {
    assertThat(server.get("before")).contains("each");
    for (int count = 1; count <= 20; count++) {
      assertThat(server.incrBy("count", 1)).isEqualTo(count);
      LockSupport.parkNanos(10_000);
    }
  }

  private static Stream<DynamicNode> sixTests(MillraceServer server) {
    server.advance(ofHours(1));
    Instant start = server.now();
    Runnable test =
        () -> {
          assertThat(server.now()).isEqualTo(start);
          useAlone(server);
          server.advance(ofHours(1));
        };
    return IntStream.range(0, 3)
        .mapToObj(
            group ->
                dynamicContainer(
                    "pair", List.of(dynamicTest("a", test::run), dynamicTest("b", test::run))));
  }

  @InSuitesOnly
  @MillraceTest(manualClock = true)
  abstract static class Mixed {
    static MillraceServer redis;

    @BeforeEach
    void prepare() {
      redis.set("before", "each");
    }

    @TestFactory
    Stream<DynamicNode> factory() {
      return sixTests(redis);
    }

    @RepeatedTest(3)
    void repeated() {
      useAlone(redis);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void parameterized(int unused) {
      useAlone(redis);
    }

    @Nested
    class Inner {
      @TestFactory
      Stream<DynamicNode> factory() {
        return sixTests(redis);
      }

      @Test
      @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
      void onAnotherThread() {
        useAlone(redis);
      }
    }
  }

  static class MixedA extends Mixed {}

  static class MixedB extends Mixed {}

  @InSuitesOnly
  @MillraceTest(manualClock = true)
  static class OwnFactory {
    @TestFactory
    Stream<DynamicNode> factory(MillraceServer redis) {
      redis.set("before", "each");
      return sixTests(redis);
    }
  }

  @InSuitesOnly
  @MillraceTest
  static class Meeting {
    static final CyclicBarrier BOTH = new CyclicBarrier(2);

    @RepeatedTest(2)
    @Timeout(120)
    void meet(MillraceServer redis) throws Exception {
      assertThat(redis.incrBy("count", 1)).isOne();
      BOTH.await();
    }
  }
}
