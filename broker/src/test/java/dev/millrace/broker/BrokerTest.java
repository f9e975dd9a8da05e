package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokerTest {
  private static final Duration HOUR = Duration.ofHours(1);

  @AutoClose private final Broker broker = Broker.inMemory();

  @Test
  void typedCallsCoverEachType() {
    broker.set("greeting", "grüß dich", HOUR);
    assertThat(broker.get("greeting")).contains("grüß dich");
    assertThat(broker.ttl("greeting").orElseThrow()).isPositive().isLessThanOrEqualTo(HOUR);
    assertThat(broker.setnx("greeting", "other", HOUR)).isFalse();
    assertThat(broker.incrBy("count", 5)).isEqualTo(5);
    assertThat(broker.rpush("list", "a", "b")).isEqualTo(2);
    assertThat(broker.brpop(HOUR, "empty", "list")).contains(new Commands.Popped("list", "b"));
    assertThat(broker.blpop(Duration.ZERO, "empty")).isEmpty();
    broker.hset("hash", "field", "value");
    assertThat(broker.hgetAll("hash")).isEqualTo(Map.of("field", "value"));
    broker.sadd("set", "x", "y");
    assertThat(broker.smembers("set")).containsExactly("x", "y");
    broker.zadd("zset", 1.5, "m");
    assertThat(broker.zrangeByScore("zset", Double.NEGATIVE_INFINITY, 2)).hasSize(1);
    assertThat(broker.zpopMin("zset")).contains(new Commands.Scored("m", 1.5));
    assertThat(broker.del("greeting", "missing")).isEqualTo(1);
  }

  @Test
  void errorsNameTheirCause() {
    broker.set("text", "x");
    assertThatThrownBy(() -> broker.lpop("text"))
        .isInstanceOfSatisfying(
            BrokerException.class, error -> assertThat(error.code()).isEqualTo("WRONGTYPE"));
    assertThatThrownBy(() -> broker.call("MULTI")).hasMessageContaining("Broker.connect()");
    assertThatThrownBy(() -> broker.call("SUBSCRIBE", "a"))
        .hasMessageContaining("Broker.subscribe");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> broker.call("SET", "key", List.of()))
        .withMessageContaining("argument 2 of SET");
  }

  @Test
  void callersArraysAreNeverShared() {
    byte[] value = new byte[2_000];
    broker.call("SET", "key", value);
    value[0] = 1;
    broker.call("GET", "key").asBytes()[1] = 1;
    assertThat(broker.call("GET", "key").asBytes()).containsOnly(0);
  }

  @Test
  void aWithdrawnPopTakesNothing() {
    assertThat(broker.callAsync("BLPOP", "queue", 0).cancel(true)).isTrue();
    assertThat(broker.callAsync("BLPOP", "queue", 0).completeExceptionally(new TimeoutException()))
        .isTrue();
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> broker.brpop(HOUR, "queue")).hasMessageContaining("interrupted");
    assertThat(Thread.interrupted()).isTrue();
    broker.lpush("queue", "kept");
    assertThat(broker.llen("queue")).isEqualTo(1);
  }

  @Test
  void aServedPopCannotBeCancelled() {
    CompletableFuture<Reply> pop = broker.callAsync("BLPOP", "queue", 0);
    broker.lpush("queue", "element");
    assertThat(pop.cancel(true)).isFalse();
    assertThat(pop.join().asStrings()).containsExactly("queue", "element");
  }

  @Test
  void eachElementGoesToExactlyOneOfManyThreads() throws InterruptedException {
    BlockingQueue<String> taken = new LinkedBlockingQueue<>();
    List<Thread> threads = new ArrayList<>();
    for (int thread = 0; thread < 4; thread++) {
      String prefix = thread + ":";
      IntStream pushes = IntStream.range(0, 2_000);
      IntStream pops = IntStream.range(0, 2_000);
      threads.add(new Thread(() -> pushes.forEach(i -> broker.lpush("queue", prefix + i))));
      threads.add(
          new Thread(
              () -> pops.forEach(i -> taken.add(broker.brpop(HOUR, "queue").get().element()))));
    }
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    assertThat(new HashSet<>(taken)).hasSize(8_000);
  }

  @Test
  void aManualClockFiresDeadlinesOfEveryKindInOrder() {
    ManualClock clock = new ManualClock(Instant.EPOCH);
    try (Broker timed = Broker.builder().clock(clock).build()) {
      timed.set("late", "value", Duration.ofSeconds(3));
      CompletableFuture<Reply> early = timed.callAsync("BLPOP", "list", 1);
      CompletableFuture<Reply> patient = timed.callAsync("BLPOP", "list", 60);

      clock.advance(Duration.ofSeconds(5));

      assertThat(timed.call("DBSIZE").asLong()).isZero();
      timed.rpush("list", "element");
      assertThat(early.join().isNil()).isTrue();
      assertThat(patient.join().asStrings()).containsExactly("list", "element");
    }
  }

  @Test
  void keysExpireUnreadOnTheRealClock() throws InterruptedException {
    BlockingQueue<ChannelMessage> heard = new LinkedBlockingQueue<>();
    broker.call("CONFIG", "SET", "notify-keyspace-events", "Ex");
    broker.psubscribe(heard::add, "__keyevent@*__:expired");
    broker.set("distant", "x", HOUR);
    broker.set("soon", "x", Duration.ofMillis(5));
    ChannelMessage message = heard.take();
    assertThat(message.text()).isEqualTo("soon");
    assertThat(message.pattern()).contains("__keyevent@*__:expired");
  }

  @Test
  void aListenerMayFailOrCallTheBroker() {
    Subscription subscription =
        broker.subscribe(
            message -> broker.incrBy("sum", Long.parseLong(message.text())), "numbers");
    List.of("1", "not a number", "2").forEach(text -> broker.publish("numbers", text));
    subscription.close();
    assertThat(broker.publish("numbers", "4")).isZero();
    subscription.ended().join();
    assertThat(broker.get("sum")).contains("3");
  }

  @Test
  void aStuckListenerIsCutOffAndStallsNobody() {
    Semaphore stuck = new Semaphore(0);
    Subscription subscription = broker.subscribe(message -> stuck.acquireUninterruptibly(), "news");
    String megabyte = "x".repeat(1 << 20);
    long delivered = IntStream.range(0, 40).mapToLong(i -> broker.publish("news", megabyte)).sum();
    assertThat(delivered).isBetween(32L, 33L);
    stuck.release(40);
    assertThatThrownBy(subscription.ended()::join).hasMessageContaining("bytes behind");
  }

  @Test
  void closingReleasesCallersAndLeavesNoThread(@TempDir Path directory) {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Broker durable = Broker.open(directory);
    durable.set("kept", "value", HOUR);
    CompletableFuture<Reply> pop = durable.callAsync("BLPOP", "queue", 0);
    Subscription subscription = durable.subscribe(message -> {}, "news");
    durable.close();

    assertThat(pop).isCompletedExceptionally();
    assertThat(subscription.ended()).isCompleted();
    assertThatThrownBy(() -> durable.get("kept")).hasMessageContaining("closed");
    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> thread.getName().startsWith("millrace"))
        .isSubsetOf(before);
    try (Broker reopened = Broker.open(directory)) {
      assertThat(reopened.get("kept")).contains("value");
    }
  }
}
