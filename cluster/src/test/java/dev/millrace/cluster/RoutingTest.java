package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.node.Replica;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.Jedis;

/** What Redis Cluster's clients see of three nodes. */
class RoutingTest {
  private static final String PASSWORD = "secret";
  private static TestCluster cluster;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    cluster =
        new TestCluster(directory, 3, Map.of("requirepass", PASSWORD, "maxmemory", "90000000"));
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void onlyTheLeaderOfAKeysShardServesIt() throws IOException {
    Replica leader = cluster.leaderOf("a");
    for (int index = 0; index < 3; index++) {
      for (Replica replica : cluster.node(index).replicas()) {
        try (Wire wire = connect(replica)) {
          assertThat(wire.ask("SET a 1")).isEqualTo(replica == leader ? "+OK" : movedTo(leader));
          assertThat(wire.ask("MGET a b")).startsWith("-CROSSSLOT");
        }
      }
    }
  }

  @Test
  void aFollowerReadsOnlyAfterReadonlyAndNeverWrites() throws IOException {
    Replica leader = cluster.leaderOf("a");
    leader.broker().call("SET", "{a}read", "value");
    Replica follower =
        cluster.replicasOf("a").stream().filter(each -> each != leader).findAny().orElseThrow();
    try (Wire wire = connect(follower)) {
      assertThat(wire.ask("STRLEN {a}read")).isEqualTo(movedTo(leader));
      assertThat(wire.ask("EVAL \"return redis.call('del','a')\" 0")).startsWith("-READONLY");
      assertThat(wire.ask("READONLY")).isEqualTo("+OK");
      Engine engine = follower.broker().unwrap(Engine.class);
      TestServer.await(
          () ->
              engine.call(() -> engine.keyspace().database(0).lookup(Bytes.of("{a}read")) != null));
      assertThat(wire.ask("STRLEN {a}read")).isEqualTo(":5");
      assertThat(wire.ask("EVAL_RO \"return redis.call('strlen',KEYS[1])\" 1 {a}read"))
          .isEqualTo(":5");
      assertThat(wire.ask("EVAL \"return redis.call('del',KEYS[1])\" 1 {a}read"))
          .isEqualTo(movedTo(leader));
      assertThat(wire.ask("DEL {a}read")).isEqualTo(movedTo(leader));
      assertThat(wire.ask("FLUSHALL")).startsWith("-READONLY");
      assertThat(wire.ask("READWRITE")).isEqualTo("+OK");
      assertThat(wire.ask("STRLEN {a}read")).isEqualTo(movedTo(leader));
    }
  }

  @Test
  void transactionsAndScriptsStayWithinWhatIsServed() throws IOException {
    Replica leader = cluster.leaderOf("a");
    String foreign = cluster.keyOutside(leader);
    try (Wire wire = connect(leader)) {
      assertThat(wire.ask("EVAL \"return redis.call('incr','{a}undeclared')\" 1 a"))
          .isEqualTo(":1");
      assertThat(wire.ask("EVAL \"return redis.call('incr','" + foreign + "')\" 1 a"))
          .startsWith("-ERR Script attempted to access a non local key");
      wire.send("MULTI\r\nINCR {a}undeclared\r\n").expect("+OK\r\n+QUEUED\r\n");
      assertThat(wire.ask("INCR " + foreign)).startsWith("-MOVED");
      assertThat(wire.ask("EXEC")).startsWith("-EXECABORT");
      assertThat(wire.ask("INCR {a}undeclared")).isEqualTo(":2");
    }
  }

  @Test
  void everyReplicaDescribesTheSameClusterAndHasItsShareOfMemory() {
    for (int index = 0; index < 3; index++) {
      assertThat(cluster.node(index).replicas())
          .filteredOn(Replica::leads)
          .extracting(replica -> replica.ports().plain())
          .containsExactly(cluster.port(index));
      for (Replica replica : cluster.node(index).replicas()) {
        try (Jedis jedis = new Jedis("127.0.0.1", replica.ports().plain(), 30_000)) {
          assertThatThrownBy(jedis::clusterInfo).hasMessageContaining("NOAUTH");
          jedis.auth(PASSWORD);
          assertThat(jedis.clusterInfo())
              .contains("cluster_state:ok", "cluster_known_nodes:9", "cluster_size:3");
          assertThat(jedis.clusterNodes().lines())
              .hasSize(9)
              .filteredOn(line -> line.startsWith(jedis.clusterMyId()))
              .singleElement()
              .asString()
              .contains(
                  ":" + replica.ports().plain() + "@",
                  replica.leads() ? "myself,master" : "myself,slave");
          assertThat(jedis.clusterShards())
              .hasSize(3)
              .allSatisfy(shard -> assertThat(shard.getNodes()).hasSize(3));
          assertThat(jedis.clusterReplicas(cluster.leaderOf("a").myId())).hasSize(2);
          assertThat(jedis.configGet("maxmemory")).containsEntry("maxmemory", "30000000");
        }
      }
    }
  }

  private static String movedTo(Replica leader) {
    return "-MOVED 15495 127.0.0.1:" + leader.ports().plain();
  }

  private static Wire connect(Replica replica) throws IOException {
    return new Wire(replica.ports().plain()).send("AUTH " + PASSWORD + "\r\n").expect("+OK\r\n");
  }
}
