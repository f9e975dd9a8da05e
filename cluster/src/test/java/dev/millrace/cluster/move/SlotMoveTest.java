package dev.millrace.cluster.move;

import static dev.millrace.cluster.move.SimulatedCluster.slotOf;
import static dev.millrace.server.Wire.bulk;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.KeyExport;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import dev.millrace.cluster.move.Request.Kind;
import dev.millrace.server.RespServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What clients see when the slot of the tag {@code t} moves from shard A to shard B. */
class SlotMoveTest {
  private static final String MOVED = "MOVED " + slotOf("t") + " 127.0.0.1:7002";
  private static final String ASK = "ASK " + slotOf("t") + " 127.0.0.1:7002";

  private final SimulatedCluster cluster = new SimulatedCluster(1);
  private final Broker a = cluster.a.broker;
  private final Broker b = cluster.b.broker;

  @AfterEach
  void close() {
    cluster.close();
  }

  @Test
  void largeValuesArriveWholeAlsoOnAFollowerThatJoinsFromASnapshotHalfWay() {
    a.call("SETRANGE", "{t}string", 5 << 20, "end");
    a.call(
        "EVAL",
        """
        local pad = string.rep('x', 400)
        redis.call('XGROUP', 'CREATE', '{t}stream', 'g', 0, 'MKSTREAM')
        for i = 1, 3000 do
          redis.call('XADD', '{t}stream', i, 'f', pad)
          redis.call('JOB.ADD', '{t}jobs', pad, 'GROUP', i % 700)
          redis.call('HSETEX', '{t}hash', 'EX', i, 'FIELDS', 1, i, pad)
          redis.call('ZADD', '{t}rank', i, pad .. i)
        end
        redis.call('XREADGROUP', 'GROUP', 'g', 'c', 'COUNT', 2000, 'STREAMS', '{t}stream', '>')
        redis.call('JOB.TAKE', '{t}jobs', 'COUNT', 500)
        """,
        1,
        "{t}");
    List<Reply> before = readLargeValues(a);
    List<List<byte[]>> snapshots = new ArrayList<>();
    List<Integer> positions = new ArrayList<>();
    cluster.network =
        (request, delivery) -> {
          assertThat(request.body().length).isLessThan(1_100_000);
          delivery.run();
          if (request.body().length > 1_000_000) {
            snapshots.add(cluster.b.log.snapshot());
            positions.add((int) cluster.b.log.readBarrier());
          }
        };

    move();

    assertThat(readLargeValues(b).equals(before)).isTrue();
    assertThat(a.call("DBSIZE").asLong()).isZero();
    assertThat(positions).hasSizeGreaterThan(4);
    SimulatedLog log = cluster.b.log;
    for (int i = 0; i < snapshots.size(); i++) {
      snapshots.get(i).addAll(log.recordsFrom(positions.get(i)));
      cluster.b.startFrom(snapshots.get(i));
      assertThat(readLargeValues(cluster.b.broker).equals(before)).as("snapshot %d", i).isTrue();
      cluster.b.broker.close();
    }
  }

  @Test
  void writesDuringTheCopyFollowWithoutThoseOfOtherSlots() {
    String writes =
        """
        for i = 1, 3000 do
          local text = string.rep('x', 200) .. i
          redis.call('RPUSH', '{t}list', text)
          redis.call('RPUSH', '{u}list', text)
          redis.call('SET', '{t}' .. i, text)
        end
        """;
    a.call("EVAL", writes, 0);
    once(request -> request.kind() == Kind.RECORDS, () -> a.call("EVAL", writes, 0));

    move();

    assertThat(b.llen("{t}list")).isEqualTo(6000);
    assertThat(b.lrange("{t}list", 0, -1).equals(a.lrange("{u}list", 0, -1))).isTrue();
    assertThat(b.call("DBSIZE").asLong()).isEqualTo(3001);
    assertThat(a.call("DBSIZE").asLong()).isOne();
  }

  @Test
  void anExportGivesUpRatherThanKeepMoreChangesThanItsBound() {
    KeyTransfer keyTransfer = new KeyTransfer(a.unwrap(Engine.class).keyspace());
    KeyExport export = a.unwrap(Engine.class).call(() -> keyTransfer.export(key -> true, 1000));

    IntStream.range(0, 100).forEach(i -> a.rpush("list", "twenty bytes of text"));

    assertThat(a.unwrap(Engine.class).call(export::failure))
        .contains("faster than they can be copied");
    assertThat(a.unwrap(Engine.class).call(export::takeChanges)).isEmpty();
    a.unwrap(Engine.class).run(export::close);
  }

  @Test
  void aCommandWaitsOutTheFreezeAndIsThenSentOn() throws Exception {
    a.set("{t}k", "v");
    List<CompletableFuture<Reply>> replies = new ArrayList<>();
    whileFrozen(() -> replies.add(a.callAsync("GET", "{t}k")));
    once(
        request -> request.kind() == Kind.TAKE_OVER,
        () -> {
          assertThatThrownBy(() -> a.get("{t}k")).hasMessage(ASK);
          assertThatThrownBy(() -> b.get("{t}k")).hasMessageEndingWith(":7001");
          BrokerConnection asking = b.connect();
          asking.call("ASKING");
          replies.add(asking.callAsync("GET", "{t}k"));
        });

    move();
    cluster.clock.advance(Duration.ofMillis(100));

    assertThatThrownBy(() -> replies.get(0).get(30, SECONDS)).hasRootCauseMessage(MOVED);
    assertThat(replies.get(1).get(30, SECONDS).asString()).isEqualTo("v");
  }

  @Test
  void waitingAndWatchingClientsAreTold() throws IOException {
    a.set("{t}k", "v");
    CompletableFuture<Reply> leaving = a.connect().callAsync("JOB.TAKE", "{t}jobs", "BLOCK", 0);
    CompletableFuture<Reply> staying = a.connect().callAsync("BLPOP", "{u}list", 0);
    try (RespServer server = RespServer.start(a);
        Wire watcher = new Wire(server.port());
        Wire subscriber = new Wire(server.port());
        Wire cache = new Wire(server.port())) {
      watcher.send("WATCH {t}k\r\n").expect("+OK\r\n");
      subscriber.send("SSUBSCRIBE t\r\nSSUBSCRIBE u\r\n");
      subscriber.expect("*3\r\n" + bulk("ssubscribe") + bulk("t") + ":1\r\n");
      subscriber.expect("*3\r\n" + bulk("ssubscribe") + bulk("u") + ":2\r\n");
      cache.send("HELLO 3\r\nCLIENT TRACKING ON\r\nGET {t}k\r\n");
      while (!cache.readLine().equals("v")) {}

      move();

      assertThatThrownBy(() -> leaving.get(30, SECONDS)).hasRootCauseMessage(ASK);
      assertThat(staying).isNotDone();
      watcher.send("MULTI\r\nGET {u}k\r\nEXEC\r\n").expect("+OK\r\n+QUEUED\r\n*-1\r\n");
      subscriber.expect("*3\r\n" + bulk("sunsubscribe") + bulk("t") + ":1\r\n");
      assertThat(a.call("SPUBLISH", "u", "hello").asLong()).isEqualTo(1);
      cache.expect(">2\r\n" + bulk("invalidate") + "_\r\n");
    }
  }

  @Test
  void neitherSideAnnouncesTheKeysNorListsThoseOfTheOther() throws IOException {
    a.set("{t}k", "v");
    a.call("JOB.ADD", "{t}jobs", "p");
    List.of(a, b).forEach(each -> each.call("CONFIG", "SET", "notify-keyspace-events", "KEAn"));
    once(
        request -> request.kind() == Kind.TAKE_OVER,
        () -> {
          for (Broker each : List.of(a, b)) {
            assertThat(each.call("KEYS", "*").asList()).isEmpty();
            assertThat(each.call("QUEUE.LIST").asList()).isEmpty();
            assertThat(each.call("RANDOMKEY").isNil()).isTrue();
          }
        });
    try (RespServer serverA = RespServer.start(a);
        RespServer serverB = RespServer.start(b);
        Wire listenerA = new Wire(serverA.port());
        Wire listenerB = new Wire(serverB.port())) {
      for (Wire listener : List.of(listenerA, listenerB)) {
        listener
            .send("PSUBSCRIBE *\r\n")
            .expect("*3\r\n" + bulk("psubscribe") + bulk("*") + ":1\r\n");
      }

      move();

      for (Wire listener : List.of(listenerA, listenerB)) {
        listener.send("PING\r\n").expect("*2\r\n" + bulk("pong") + bulk(""));
      }
    }
    assertThat(b.call("KEYS", "*").asStrings()).containsExactlyInAnyOrder("{t}k", "{t}jobs");
  }

  @Test
  void aKeyThatComesDueDuringTheFreezeBecomesOneJob() {
    List.of(a, b).forEach(each -> each.call("EXPIRY.ROUTE", "SET", "r", "{t}k", "{t}jobs"));
    a.set("{t}k", "v", Duration.ofSeconds(1));
    whileFrozen(() -> cluster.clock.advance(Duration.ofSeconds(2)));

    move();
    b.unwrap(Engine.class).fireDueTimers();

    assertThat(b.call("JOB.TAKE", "{t}jobs", "COUNT", 5).asList()).hasSize(1);
    assertThat(a.call("INFO", "stats").asString()).contains("expired_keys:0");
  }

  @Test
  void leasesOutlastAnInterruptedHandOver() {
    a.call("JOB.ADD", "{t}jobs", "p");
    List<Reply> job = a.call("JOB.TAKE", "{t}jobs", "LEASE", 1000).asList().get(0).asList();
    once(
        request -> request.kind() == Kind.TAKE_OVER,
        () -> {
          cluster.a.failOver();
          cluster.clock.advance(Duration.ofSeconds(5));
          throw new MoveException("the source has failed");
        });

    assertThatThrownBy(this::move).isInstanceOf(MoveException.class);
    move();
    b.unwrap(Engine.class).fireDueTimers();

    assertThat(b.call("JOB.TAKE", "{t}jobs").asList()).isEmpty();
    b.call("JOB.DONE", "{t}jobs", job.get(0).asBytes(), job.get(1).asBytes());
  }

  @Test
  void aFlushOfTheTargetTakesNothingThatIsStillTheSources() {
    a.set("{t}k", "v");
    whileFrozen(() -> b.call("FLUSHALL"));

    assertThatThrownBy(this::move).hasMessageContaining("flushed");
    assertThat(a.get("{t}k")).contains("v");
    cluster.b.mover.work();
    move();

    assertThat(b.get("{t}k")).contains("v");
  }

  @Test
  void aFlushOfTheSourceIsNotUndone() {
    a.set("{t}k", "v");
    whileFrozen(() -> a.call("FLUSHALL"));

    assertThatThrownBy(this::move).hasMessageContaining("flushed");
    cluster.b.mover.work();
    move();

    assertThat(b.call("DBSIZE").asLong()).isZero();
  }

  @Test
  void aFullTargetLeavesTheSlotWhereItIs() {
    a.call("SETRANGE", "{t}one", 2 << 20, "x");
    a.call("SETRANGE", "{t}two", 2 << 20, "x");
    b.call("CONFIG", "SET", "maxmemory", "1mb");

    assertThatThrownBy(this::move).hasMessageContaining("memory is full");
    cluster.b.mover.work();

    assertThat(a.call("EXISTS", "{t}one", "{t}two").asLong()).isEqualTo(2);
    assertThat(b.call("DBSIZE").asLong()).isZero();
  }

  @Test
  void librariesFollowTheSlotsButAShardInUseKeepsItsOwn() {
    a.call("FUNCTION", "LOAD", library("one", "from a"));
    b.call("FUNCTION", "LOAD", library("one", "old"));
    move();
    assertThat(b.call("FCALL", "one", 1, "t").asString()).isEqualTo("from a");

    b.call("FUNCTION", "LOAD", "REPLACE", library("one", "from b"));
    a.call("FUNCTION", "LOAD", library("two", "from a"));
    cluster.want("u", cluster.b);
    cluster.settle();

    assertThat(b.call("FCALL", "one", 1, "u").asString()).isEqualTo("from b");
    assertThat(b.call("FCALL", "two", 1, "u").asString()).isEqualTo("from a");
  }

  private void move() {
    cluster.want("t", cluster.b);
    cluster.settle();
  }

  private void whileFrozen(Runnable action) {
    once(request -> request.kind() == Kind.RECORDS && !cluster.a.serves("t"), action);
  }

  /** Acts before the first such request is delivered. */
  private void once(Predicate<Request> chosen, Runnable action) {
    SimulatedCluster.Network rest = cluster.network;
    AtomicBoolean done = new AtomicBoolean();
    cluster.network =
        (request, delivery) -> {
          if (chosen.test(request) && !done.getAndSet(true)) {
            action.run();
          }
          rest.carry(request, delivery);
        };
  }

  private static List<Reply> readLargeValues(Broker broker) {
    return List.of(
        broker.call("GET", "{t}string"),
        broker.call("XINFO", "STREAM", "{t}stream", "FULL", "COUNT", 0),
        broker.call("JOB.LIST", "{t}jobs", "active", "COUNT", 1000),
        broker.call("JOB.LIST", "{t}jobs", "waiting", "FROM", 1500, "COUNT", 1000),
        broker.call("QUEUE.INFO", "{t}jobs"),
        broker.call("HLEN", "{t}hash"),
        broker.call("HPEXPIRETIME", "{t}hash", "FIELDS", 3, 1, 1500, 3000),
        broker.call("ZRANGE", "{t}rank", 0, -1, "WITHSCORES"));
  }

  private static String library(String name, String answer) {
    return "#!lua name=%s\nredis.register_function('%s', function() return '%s' end)"
        .formatted(name, name, answer);
  }
}
