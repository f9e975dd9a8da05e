package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Subscription;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** A step that is refused for lack of room leaves no trace. */
class TrialTest {
  /** Runs each argument as a command, and then grows the data, so that a full broker undoes it. */
  private static final String GREEDY =
      """
      #!lua
      for _, line in ipairs(ARGV) do
        local words = {}
        for word in line:gmatch('%S+') do words[#words + 1] = word end
        redis.pcall(unpack(words))
      end
      return redis.call('SET', 'large', ('x'):rep(200000))
      """;

  private static final List<String> COMMANDS =
      """
      SET A B
      SET A B PX 5000
      APPEND A B
      INCR A
      RPUSH A B x y
      LPOP A
      LSET A 0 B
      LMOVE A B LEFT RIGHT
      HSET A B v
      HPEXPIRE A 5000 FIELDS 1 B
      HDEL A B
      SADD A B 1
      SMOVE A B 1
      ZADD A 1 B
      ZPOPMIN A
      XADD A * f B
      XGROUP CREATE A g 0
      XREADGROUP GROUP g c STREAMS A >
      XTRIM A MAXLEN 1
      JOB.ADD A x ID B
      JOB.ADD A x DELAY 5000 GROUP B
      FLOW.ADD 2 A B JOB A 0 p JOB B 1 c
      JOB.TAKE A
      JOB.CANCEL A B
      SCHEDULE.SET A s EVERY 5000 JOB B
      EXPIRY.ROUTE SET A B* routed
      EXPIRY.ROUTE DEL A
      PEXPIRE A 5000
      PERSIST A
      DEL A
      RENAME A B
      COPY A B REPLACE
      MOVE A 1
      SWAPDB 0 1
      FLUSHDB
      """
          .lines()
          .toList();

  @Provide
  Arbitrary<List<String>> lines() {
    Arbitrary<String> key = Arbitraries.of("a", "b", "c");
    return Combinators.combine(Arbitraries.of(COMMANDS), key, key)
        .as((line, a, b) -> line.replaceAll("\\bA\\b", a).replaceAll("\\bB\\b", b))
        .list()
        .ofMaxSize(15);
  }

  @Property(tries = 200, seed = "13")
  void aRefusedScriptChangesNothing(
      @ForAll("lines") List<String> before,
      @ForAll("lines") List<String> undone,
      @ForAll("lines") List<String> after,
      @ForAll boolean duringSnapshot) {
    try (TestBroker broker = new TestBroker()) {
      broker.run("SET ballast 1");
      before.forEach(broker::run);
      broker.advance(Duration.ZERO);
      if (duringSnapshot) {
        broker.beginSnapshot();
      }
      broker.run("SET ballast 2");
      broker.run("CONFIG SET maxmemory 1");
      Map<String, Object> data = TestBroker.dump(broker.broker());
      assertThatThrownBy(() -> eval(broker, undone))
          .hasMessageStartingWith(MemoryErrors.MEMORY_FULL);
      assertThat(TestBroker.dump(broker.broker())).isEqualTo(data);

      // Closing compares what follows, timers included, with a replay of the journal.
      broker.run("CONFIG SET maxmemory 0");
      after.forEach(broker::run);
      broker.advance(Duration.ofSeconds(5));
      broker.run("FLUSHALL");
      Engine engine = broker.broker().unwrap(Engine.class);
      assertThat(engine.call(() -> engine.keyspace().history().bytes())).isZero();
    }
  }

  @Example
  void nobodyHearsOfARefusedScript() throws InterruptedException {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    try (TestBroker broker = new TestBroker();
        BrokerConnection watcher = broker.broker().connect();
        Subscription unused =
            broker.broker().psubscribe(message -> heard.add(message.channel()), "*")) {
      broker.run("SET watched 1");
      broker.run("CONFIG SET maxmemory 1 notify-keyspace-events KEA");
      watcher.call("WATCH", "watched");
      var waiter = broker.start("BLPOP list 0");
      assertThatThrownBy(
              () -> eval(broker, List.of("SET watched 2", "RPUSH list x", "PUBLISH undone x")))
          .hasMessageStartingWith(MemoryErrors.MEMORY_FULL);
      broker.run("PUBLISH afterwards x");
      assertThat(heard.take()).isEqualTo("afterwards");
      assertThat(waiter).isNotDone();
      watcher.call("MULTI");
      watcher.call("GET", "watched");
      assertThat(watcher.call("EXEC")).hasToString("[\"1\"]");
    }
  }

  @Example
  void keysExpireAsBeforeAfterARefusal() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("SET a 1 PX 100");
      broker.run("CONFIG SET maxmemory 1");
      assertThatThrownBy(() -> eval(broker, List.of("PERSIST a", "FLUSHALL")));
      broker.advance(Duration.ofMillis(100));
      broker.expect("DBSIZE => 0");
    }
  }

  @Example
  void aScriptThatWritesWithoutEndIsUndoneWhole() {
    try (SmallHeap heap = new SmallHeap()) {
      String endless = "while true do redis.call('RPUSH', 'list', ('x'):rep(1000)) end";
      String hoarding = "redis.call('SET', 'a', 1) local t = {} for i = 1, 1e9 do t[i] = {} end";
      for (int run = 0; run < 2; run++) {
        assertThatThrownBy(() -> heap.broker.call("EVAL", endless, 0))
            .hasMessageStartingWith("OOM Script wrote or published more than its limit");
        assertThatThrownBy(() -> heap.broker.call("EVAL", hoarding, 0))
            .hasMessageContaining("not enough memory");
        heap.broker.expect("DBSIZE => 0");
      }
    }
  }

  @Example
  void aCopyThatWouldPassTheReserveIsUndone() {
    try (SmallHeap heap = new SmallHeap()) {
      for (int i = 0; i < 6; i++) {
        heap.broker.call("SETRANGE", i, 500_000, "x");
      }
      assertThat(heap.admits("SETRANGE", "last", 700_000, "x")).isFalse();
      heap.broker.expect("DBSIZE => 6");
    }
  }

  @Example
  void aCommandThatNeedsMuchWorkingMemoryKeepsItsValue() {
    try (SmallHeap heap = new SmallHeap()) {
      for (int i = 0; i < 100; i++) {
        heap.broker.call("SADD", "set", i + "x".repeat(1000));
      }
      assertThat(heap.broker.call("SPOP", "set", 99).asList()).hasSize(99);
      heap.broker.expect(
          """
          SETRANGE text 0 x => 1
          SETRANGE text 100000 x => 100001
          """);
    }
  }

  private static void eval(TestBroker broker, List<String> lines) {
    Object[] arguments = new Object[lines.size() + 2];
    arguments[0] = GREEDY;
    arguments[1] = 0;
    System.arraycopy(lines.toArray(), 0, arguments, 2, lines.size());
    broker.call("EVAL", arguments);
  }
}
