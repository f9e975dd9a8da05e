package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.exceptions.JedisClusterException;
import redis.clients.jedis.exceptions.JedisClusterOperationException;

/** Nodes that fail, return, join and leave. */
class ClusterNodeTest {
  private static final int KEYS = 30;

  @TempDir Path directory;

  @Test
  void aClientCarriesOnAfterAFailoverAndAMinorityRefuses() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 3, Map.of(), RaftNode.ELECTION_TIMEOUT);
        RedisClusterClient client = connect(cluster)) {
      List<Membership.Ports> ports = portsOf(cluster.node(0));
      increment(client, 1);
      cluster.kill(0);
      increment(client, 2);

      cluster.kill(1);
      try (Wire wire = new Wire(cluster.port(2))) {
        TestServer.await(
            () -> cluster.node(2).topology().shards().stream().noneMatch(s -> s.led()));
        assertThat(wire.ask("SET a 1")).startsWith("-CLUSTERDOWN");
        assertThat(wire.send("CLUSTER INFO\r\n").halfClose().readToEnd())
            .contains("cluster_state:fail");
      }
      assertThat(cluster.admin.status().state()).isEqualTo("down");

      cluster.stop(2);
      IntStream.range(0, 3).forEach(cluster::start);
      assertThat(cluster.awaitSettled().state()).isEqualTo("ok");
      assertThat(portsOf(cluster.node(0))).isEqualTo(ports);
      increment(cluster, 3);
    }
  }

  @Test
  void nodesJoinLeaveAndAreReplacedAtTheirOwnAddress() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 2, Map.of())) {
      increment(cluster, 1);
      // So that there is a snapshot, from which a new voter then begins.
      for (int entry = 0; entry < 260; entry++) {
        cluster.node(0).catalog().latest();
      }
      int added = cluster.startNew();
      cluster.admin.addNode(cluster.busOf(added));
      cluster.awaitSettled();
      assertThat(portsOf(cluster.node(added)))
          .containsExactly(new Membership.Ports(cluster.port(added), 0));

      cluster.admin.removeNode(cluster.nameOf(0));
      assertThat(cluster.awaitSettled().nodes()).hasSize(3);
      increment(cluster, 2);

      cluster.kill(1);
      Files.move(directory.resolve("node-1"), directory.resolve("lost"));
      cluster.start(1);
      cluster.awaitVoters();
      cluster.admin.replaceNode(cluster.nameOf(1), cluster.busOf(1));
      assertThat(cluster.awaitSettled().state()).isEqualTo("ok");

      // Now a majority needs both of the nodes that came later.
      cluster.stop(2);
      cluster.awaitSettled();
      increment(cluster, 3);
      assertThat(cluster.node(1).catalog().latest().voters().wantedNodes())
          .contains(cluster.node(1).self().id(), cluster.node(added).self().id());

      // Last, since a removed node may take seconds to hear of it.
      assertThat(cluster.node(0).stopReason().join()).contains("removal");
      assertThat(cluster.node(0).replicas()).isEmpty();
    }
  }

  @Test
  void aLeaderThatHasLostItsMajorityClosesAndFailsThoseWhoWait() throws Exception {
    // These nodes have no election timeout, so the leader never steps down by itself.
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of())) {
      Replica leader = cluster.leaderOf("key");
      int index = cluster.indexOf(leader);
      cluster.kill((index + 1) % 3);
      cluster.kill((index + 2) % 3);
      try (Wire wire = new Wire(leader.ports().plain())) {
        wire.send("SET other 1\r\n");
        CompletableFuture<Reply> write = leader.broker().callAsync("SET", "key", "1");
        assertThat(leader.journal().startSnapshot()).isTrue();
        assertThat(write).isNotDone();

        assertTimeoutPreemptively(Duration.ofMinutes(1), () -> cluster.stop(index));

        assertThatThrownBy(write::join).hasCauseInstanceOf(BrokerException.class);
      }
    }
  }

  @Test
  void nodesAndSingleBrokersRefuseEachOthersDirectories() {
    Broker.open(directory.resolve("broker")).close();
    assertThatThrownBy(() -> open("broker")).hasMessageContaining("data of a single broker");
    try (ClusterNode node = open("node")) {
      assertThat(node.isMember()).isFalse();
      assertThatThrownBy(() -> open("node")).hasMessageContaining("in use");
    }
    assertThatThrownBy(() -> Broker.open(directory.resolve("node")))
        .hasMessageContaining("data of a cluster");
  }

  private ClusterNode open(String name) {
    Settings settings = new Settings();
    settings.set(Directives.DIR, directory.resolve(name).toString());
    settings.set(Directives.PORT, "" + TestServer.freePort());
    settings.set(Directives.CLUSTER_PORT, "" + TestServer.freePort());
    return new ClusterNode(settings, ClusterKey.random());
  }

  private static List<Membership.Ports> portsOf(ClusterNode node) {
    return node.replicas().stream().map(Replica::ports).toList();
  }

  private static void increment(TestCluster cluster, long expected) {
    try (RedisClusterClient client = connect(cluster)) {
      increment(client, expected);
    }
  }

  /** A client may resend a command whose reply it lost, so this is one that may run twice. */
  private static void increment(RedisClusterClient client, long expected) {
    for (int key = 0; key < KEYS; key++) {
      String name = "key " + key;
      TestServer.await(
          () -> {
            try {
              client.sadd(name, "round " + expected);
              assertThat(client.scard(name)).isEqualTo(expected);
              return true;
            } catch (JedisClusterOperationException | JedisClusterException electing) {
              return false;
            }
          });
    }
  }

  /** Jedis spreads its attempts over the time that it is given, and sleeps in between. */
  private static RedisClusterClient connect(TestCluster cluster) {
    return RedisClusterClient.builder()
        .nodes(cluster.seeds())
        .clientConfig(DefaultJedisClientConfig.builder().timeoutMillis(30_000).build())
        .maxTotalRetriesDuration(Duration.ofSeconds(1))
        .build();
  }
}
