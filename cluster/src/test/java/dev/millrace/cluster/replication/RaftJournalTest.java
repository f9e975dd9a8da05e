package dev.millrace.cluster.replication;

import static dev.millrace.cluster.replication.TestShard.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.raft.Elections;
import dev.millrace.cluster.replication.TestShard.Member;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tests share one shard, and leave it whole. */
class RaftJournalTest {
  private static TestShard shard;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    shard = new TestShard(directory, 3);
  }

  @AfterAll
  static void stop() {
    shard.close();
  }

  @Test
  void followersServeWhatTheLeaderWroteAndRefuseWrites() {
    Member leader = shard.leader();
    List<CompletableFuture<Reply>> replies =
        IntStream.range(0, 2000).mapToObj(i -> leader.broker.callAsync("INCR", "count")).toList();
    replies.forEach(CompletableFuture::join);
    leader.broker.call(
        "FUNCTION",
        "LOAD",
        "#!lua name=lib\nredis.register_function{function_name='peek', flags={'no-writes'},"
            + " callback=function(keys) return redis.call('GET', keys[1]) end}");

    for (Member follower : shard.followers()) {
      assertThat(follower.caughtUp().text("FCALL_RO", "peek", 1, "count")).isEqualTo("2000");
      assertThatThrownBy(() -> follower.broker.call("DEL", "count"))
          .hasMessageStartingWith("READONLY");
    }
  }

  @Test
  void aRecordLargerThanAnEntryArrivesWhole() {
    byte[] value = new byte[9 << 20];
    new Random(1).nextBytes(value);

    shard.leader().broker.call("SET", "large", value);

    for (Member follower : shard.followers()) {
      assertThat(follower.caughtUp().broker.call("GET", "large").asBytes()).isEqualTo(value);
    }
    shard.leader().broker.call("DEL", "large");
  }

  @Test
  void waitRoleAndInfoTellTheTruth() throws IOException {
    Member leader = shard.leader();
    Member follower = shard.followers().get(0);
    try (Wire wire = leader.connect()) {
      wire.ask("SET waited 1");
      assertThat(wire.ask("WAIT 2 0")).isEqualTo(":2");
      wire.send("WAITAOF 1 2 0\r\n").expect("*2\r\n:1\r\n:2\r\n");
      awaitInfo(leader, "role:master", "connected_slaves:2", "port=" + follower.server.port());
      awaitInfo(
          follower, "role:slave", "master_port:" + leader.server.port(), "master_link_status:up");
      assertThat(follower.broker.call("ROLE").asList().get(0).asString()).isEqualTo("slave");
      await(
          "ROLE lists both", () -> leader.broker.call("ROLE").asList().get(2).asList().size() == 2);

      follower.cutOff(true);
      wire.ask("SET waited 2");
      assertThat(wire.ask("WAIT 1 0")).isEqualTo(":1");
      assertThat(wire.ask("WAIT 2 50")).isEqualTo(":1");
    } finally {
      follower.cutOff(false);
    }
  }

  @Test
  void aFollowerWakesItsReadersAndInvalidatesTheirCaches() throws IOException {
    Member follower = shard.followers().get(0);
    try (Wire reader = follower.connect();
        Wire cache = follower.connect()) {
      cache.send("HELLO 3\r\nCLIENT TRACKING ON\r\nGET cached\r\nPING\r\n");
      while (!cache.readLine().equals("+PONG")) {}
      reader.send("XREAD BLOCK 0 STREAMS news 0\r\n");
      await("it blocks", () -> follower.text("INFO", "clients").contains("blocked_clients:1"));

      shard.leader().broker.call("XADD", "news", "*", "a", "b");
      shard.leader().broker.call("SET", "cached", "1");

      reader.expect("*1\r\n*2\r\n$4\r\nnews\r\n");
      cache.expect(">2\r\n$10\r\ninvalidate\r\n*1\r\n$6\r\ncached\r\n");
    }
  }

  @Test
  void aDeposedLeaderAcknowledgesNothingAndReturnsToTheCommittedState() throws IOException {
    Member deposed = shard.leader();
    deposed.broker.call("SET", "register", "old");
    deposed.broker.call("SAVE");
    deposed.broker.call("SET", "after-snapshot", "kept");
    try (Wire blocked = deposed.connect();
        Wire writer = deposed.connect()) {
      blocked.send("BLPOP nothing 0\r\n");
      await("it blocks", () -> deposed.text("INFO", "clients").contains("blocked_clients:1"));

      deposed.cutOff(true);
      // It runs at once, so no uncommitted write is what holds it back.
      CompletableFuture<Reply> read = deposed.broker.callAsync("GET", "register");
      writer.send("SET uncommitted 1\r\n");
      Engine engine = deposed.broker.unwrap(Engine.class);
      await(
          "it has written",
          () ->
              engine.call(
                  () -> engine.keyspace().database(0).lookup(Bytes.of("uncommitted")) != null));
      shard.leader().broker.call("SET", "register", "new");
      assertThat(deposed.journal.leads()).isTrue();
      assertThat(read).isNotDone();
      Elections.stepDown(deposed.journal.member());

      assertThatThrownBy(read::join).hasCauseInstanceOf(BrokerException.class);
      assertThat(writer.readToEnd()).isEmpty();
      assertThat(blocked.readToEnd()).isEmpty();
      assertThat(deposed.number("EXISTS", "uncommitted")).isZero();
      assertThat(deposed.text("GET", "after-snapshot")).isEqualTo("kept");
    } finally {
      deposed.cutOff(false);
    }
    assertThat(deposed.caughtUp().text("GET", "register")).isEqualTo("new");
    assertThat(deposed.number("EXISTS", "uncommitted")).isZero();
  }

  @Test
  void timersLeasesAndRoutesMoveWithTheLead() {
    Member first = shard.leader();
    Member second = shard.followers().get(0);
    first.broker.call("EXPIRY.ROUTE", "SET", "carts", "cart:*", "abandoned");
    first.broker.call("JOB.ADD", "leased", "payload");
    first.broker.call("JOB.TAKE", "leased", "LEASE", 1500);
    first.broker.call("JOB.ADD", "delayed", "payload", "DELAY", 1500);
    first.broker.call("SET", "cart:1", "contents", "PX", 1500);
    first.broker.call("JOB.ADD", "held", "payload", "ID", "1");
    first.broker.call("JOB.TAKE", "held", "LEASE", 600_000);
    long firstDeadline = leaseDeadline(first);
    await("time has passed", () -> System.currentTimeMillis() > firstDeadline - 600_000);

    shard.members.forEach(member -> member.journal.preferLeader(second.id));
    await("the hand-over", () -> shard.leader() == second);
    shard.members.forEach(member -> member.journal.preferLeader(null));

    assertThat(leaseDeadline(second)).isGreaterThan(firstDeadline);
    for (String queue : List.of("leased", "delayed", "abandoned")) {
      assertThat(second.broker.call("JOB.TAKE", queue, "BLOCK", 30_000).asList()).hasSize(1);
      assertThat(first.caughtUp().broker.call("QUEUE.COUNTS", queue))
          .isEqualTo(second.broker.call("QUEUE.COUNTS", queue));
    }
  }

  @Test
  void aLeaderWhoseStateIsInDoubtRebuildsItAndGoesOn() {
    Member leader = shard.leader();
    leader.broker.call("SET", "doubted", "1");

    leader.broker.unwrap(Engine.class).run(() -> leader.journal.reset(new IllegalStateException()));

    await("a write succeeds", () -> succeeds(() -> shard.leader().broker.call("SET", "x", "1")));
    assertThat(shard.leader().text("GET", "doubted")).isEqualTo("1");
  }

  /** After a stall of the machine, a replica counts as silent until its next heartbeat. */
  private static void awaitInfo(Member member, String... parts) {
    await(
        "INFO has " + List.of(parts),
        () -> Stream.of(parts).allMatch(member.text("INFO", "replication")::contains));
  }

  private static long leaseDeadline(Member member) {
    return member.broker.call("JOB.GET", "held", "1").asMap().get("lease-until").asLong();
  }

  private static boolean succeeds(Runnable call) {
    try {
      call.run();
      return true;
    } catch (BrokerException e) {
      return false;
    }
  }
}
