package dev.millrace.broker.internal.memory;

import static dev.millrace.broker.Logs.logOf;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.StateImage;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class MemoryLimitTest {
  private static final String OOM = "-" + MemoryErrors.MEMORY_FULL;

  @AutoClose private final TestBroker broker = new TestBroker();

  @Test
  void aProducerIsRefusedUntilAConsumerMakesRoom() {
    run("CONFIG SET maxmemory 100kb");
    String push = "LPUSH q " + "x".repeat(1000);
    int pushed = 0;
    while (!run(push).startsWith(OOM)) {
      pushed++;
    }
    assertThat(pushed).isBetween(50, 103);
    run("RPOP q 30");
    assertThat(run(push)).isEqualTo(String.valueOf(pushed - 29));
    assertThat(run("INFO")).contains("maxmemory:102400", "errorstat_OOM:count=1");
  }

  @Test
  void consumersGoOnWhenMemoryIsFull() {
    run("RPUSH q a b c");
    run("XADD s 1-1 f v");
    run("SET lock token PX 1000");
    fill();
    broker.expect(
        """
        RPOP q => "c"
        BLMOVE q working LEFT RIGHT 0 => "a"
        LREM working 1 a => 1
        XGROUP CREATE s g 0 => OK
        XREADGROUP GROUP g c STREAMS s > => {"s": [["1-1", ["f", "v"]]]}
        XACK s g 1-1 => 1
        SET lock token PX 5000 => OK
        """);
    assertThat(run("SET lock longer-token PX 5000")).startsWith(OOM);
    assertThat(run("SET other-lock token PX 5000")).startsWith(OOM);
    assertThat(run("RPUSH q d")).startsWith(OOM);
    assertThat(run("XADD s * f v")).startsWith(OOM);
  }

  @Test
  void delaysLeasesAndSchedulesGoOnWhenMemoryIsFull() {
    run("JOB.ADD q later DELAY 100");
    assertThat(run("SCHEDULE.SET ticks s EVERY 100 JOB tick")).doesNotStartWith("-");
    fill();
    assertThat(run("JOB.ADD q more")).startsWith(OOM);
    broker.advance(Duration.ofMillis(100));
    assertThat(run("JOB.TAKE ticks")).contains("tick");
    assertThat(run("JOB.TAKE q LEASE 100")).contains("later");
    broker.advance(Duration.ofMillis(100));
    var job = broker.call("JOB.TAKE", "q").asList().get(0).asList();
    String held = "q " + job.get(0).asString() + " " + job.get(1).asString();
    for (String line : List.of("JOB.PROGRESS %s 50", "JOB.LOG %s half", "JOB.DONE %s RESULT r")) {
      assertThat(run(line.formatted(held))).as(line).doesNotStartWith("-");
    }
  }

  @Test
  void aTransactionIsRefusedWhole() {
    run("MULTI");
    run("SET b 1");
    run("INCR a");
    TestBroker.run(broker.broker(), "SET a 0");
    TestBroker.run(broker.broker(), "CONFIG SET maxmemory 1");
    assertThat(run("EXEC"))
        .startsWith("-EXECABORT Transaction discarded because of: " + MemoryErrors.MEMORY_FULL);
    run("MULTI");
    assertThat(run("SET a 1")).startsWith(OOM);
    assertThat(run("EXEC")).startsWith("-EXECABORT");
    run("MULTI");
    run("GETDEL a");
    assertThat(run("EXEC")).isEqualTo("[\"0\"]");
  }

  @Test
  void aTransactionMaySelectAndUnwatch() {
    run("SET a 1");
    run("SET b 1");
    fill();
    broker.expect(
        """
        MULTI => OK
        UNWATCH => QUEUED
        SELECT 0 => QUEUED
        DEL a => QUEUED
        EXEC => [OK, OK, 1]
        """);
    assertScriptIsRefusedAfter("SELECT 1");
    broker.expect("EXISTS b => 1");
  }

  @Test
  void aScriptCannotPassTheLimitInATransactionThatCannotBeUndone() {
    fill();
    assertScriptIsRefusedAfter("CLIENT SETNAME worker");
    broker.expect("EXISTS new => 0");
  }

  private void assertScriptIsRefusedAfter(String command) {
    run("MULTI");
    run(command);
    broker.call("EVAL", "return redis.call('SET', 'new', 1)", 0);
    assertThat(run("EXEC")).startsWith("-EXECABORT").contains(MemoryErrors.MEMORY_FULL);
  }

  @Test
  void scriptsFollowTheirFlags() {
    fill();
    String set = "return redis.call('SET', 'a', 1)";
    assertThat(eval(set)).startsWith(OOM);
    assertThat(eval("redis.call('DEL', 'b') " + set)).isEqualTo("OK");
    assertThat(eval("#!lua\nreturn 1")).startsWith(OOM);
    assertThat(eval("#!lua flags=no-writes\nreturn 1")).isEqualTo("1");
    assertThat(eval("#!lua flags=allow-oom\nreturn redis.call('SET', 'c', 1)")).isEqualTo("OK");
    assertThat(eval("#!lua\nreturn redis.call('DEL', 'c')")).isEqualTo("1");
  }

  @Test
  void aScriptThatAlsoDeletesMayAddALittle() {
    fill();
    String check = "redis.call('SET', KEYS[1], ARGV[1]) return redis.call('DEL', 'stalled')";
    assertThat(broker.call("EVAL", check, 1, "checked", "now").asLong()).isZero();
    assertThatThrownBy(() -> broker.call("EVAL", check, 1, "large", new byte[2 << 20]))
        .hasMessageStartingWith(MemoryErrors.MEMORY_FULL);
  }

  @Test
  void onTheDefaultLimitOnlyGrowthIsRefused() {
    try (SmallHeap heap = new SmallHeap()) {
      TestBroker full = heap.broker;
      full.run("HSET h status queued");
      full.run("SET counter 1");
      heap.fill(i -> full.call("RPUSH", "q", new byte[1000]));
      full.expect(
          """
          INCR counter => 2
          HSET h status worked => 0
          SETNX counter 1 => 0
          MULTI => OK
          SET done 1 => QUEUED
          LTRIM q 1 -1 => QUEUED
          EXEC => [OK, OK]
          """);
      heap.fill(i -> full.call("RPUSH", "q", new byte[1000]));
      assertThat(full.call("EVAL", "#!lua\nreturn 1", 0).asLong()).isOne();
      assertThat(full.run("HSET h more 1"))
          .startsWith(OOM)
          .contains("past the default limit (3276 KB, 40% of the Java heap)", "raise -Xmx");
    }
  }

  @Test
  void becomingFullAndRecoveringAreEachLoggedOnce() {
    try (SmallHeap heap = new SmallHeap()) {
      String log =
          logOf(
              () -> {
                for (int round = 0; round < 10; round++) {
                  heap.fill(i -> heap.broker.call("RPUSH", "q", new byte[1000]));
                  heap.broker.run("LPOP q 50");
                }
                heap.broker.run("DEL q");
                heap.broker.run("PING");
                heap.broker.run("PING");
              });
      assertThat(log)
          .containsOnlyOnce("The broker is full")
          .containsOnlyOnce("The broker has room again, after 10 refused writes");
    }
  }

  @Test
  void aDiskThatKeepsFillingUpIsLoggedOnceAndSoIsItsRecovery() {
    try (TestBroker broker = new TestBroker()) {
      String log =
          logOf(
              () -> {
                for (int round = 0; round < 5; round++) {
                  broker.journal().runShortOfDisk("the disk is nearly full");
                  assertThat(broker.run("RPUSH q job")).startsWith("-MISCONF");
                  broker.journal().runShortOfDisk(null);
                  assertThat(broker.run("RPUSH q job")).doesNotStartWith("-");
                  broker.advance(Duration.ofSeconds(30));
                }
                broker.advance(Duration.ofSeconds(30));
              });
      assertThat(log)
          .containsOnlyOnce("The broker is full")
          .containsOnlyOnce("The broker has room again, after 5 refused writes");
    }
  }

  @Test
  void nothingIsEvictedUnlessMaxmemoryIsSet() {
    try (SmallHeap heap = new SmallHeap()) {
      heap.broker.run("CONFIG SET maxmemory-policy allkeys-lru");
      int stored = heap.fill(i -> heap.broker.call("RPUSH", i, new byte[10_000]));
      heap.broker.expect("DBSIZE => " + stored);
    }
  }

  @Test
  void aScriptThatBeganWithRoomFinishes() {
    run("CONFIG SET maxmemory 10kb");
    assertThat(eval("for i = 1, 1000 do redis.call('SET', i, i) end return 1")).isEqualTo("1");
    assertThat(run("SET a 1")).startsWith(OOM);
  }

  @Test
  void functionsFollowTheirFlags() {
    broker.call(
        "FUNCTION",
        "LOAD",
        """
        #!lua name=lib
        local function set() return redis.call('SET', 'a', 1) end
        redis.register_function('plain', set)
        redis.register_function{function_name = 'bold', callback = set, flags = {'allow-oom'}}
        """);
    fill();
    assertThat(run("FCALL plain 0")).startsWith(OOM);
    assertThat(run("FCALL bold 0")).isEqualTo("OK");
  }

  @Test
  void theTotalReturnsToZero() {
    run("CONFIG SET maxmemory-policy allkeys-lru");
    for (String line :
        List.of("SET a 1", "HSET h f v", "SWAPDB 0 1", "SET b 1 PX 10", "SADD s m")) {
      run(line);
    }
    eval("return 1");
    broker.call("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function('f', function() end)");
    for (String line : List.of("FLUSHALL", "SCRIPT FLUSH", "FUNCTION FLUSH")) {
      run(line);
    }
    assertThat(run("INFO memory")).containsPattern("used_memory:0\\D");
  }

  @Test
  void whatASnapshotKeepsAliveIsCounted() {
    Engine engine = broker.broker().unwrap(Engine.class);
    broker.call("RPUSH", "q", new byte[10_000], new byte[10_000], new byte[10_000]);
    long frozenBytes = engine.call(engine.keyspace()::heapBytes);
    StateImage image = broker.journal().freeze();
    run("RPOP q");
    // The element, and the originals of the list's chunk and of the table of keys.
    assertThat(engine.call(engine.keyspace()::bytesKeptByImages)).isBetween(10_500L, 11_500L);
    broker.call("SET", "new", new byte[10_000]);
    run("FLUSHALL");
    assertThat(engine.call(engine.keyspace()::bytesKeptByImages)).isEqualTo(frozenBytes);
    image.close();
    assertThat(engine.call(engine.keyspace()::bytesKeptByImages)).isZero();
  }

  private void fill() {
    run("SET ballast 1");
    run("CONFIG SET maxmemory 1");
  }

  private String eval(String script) {
    try {
      return broker.call("EVAL", script, 0).toString();
    } catch (BrokerException e) {
      return "-" + e.getMessage();
    }
  }

  private String run(String line) {
    return broker.run(line);
  }
}
