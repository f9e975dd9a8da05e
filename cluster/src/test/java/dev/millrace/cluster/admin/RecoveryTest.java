package dev.millrace.cluster.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.LeaderSteps;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.node.Replica;
import dev.millrace.cluster.raft.RaftMember;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.util.ProtoUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecoveryTest {
  @TempDir Path directory;

  @Test
  void oneNodeOfThreeGoesOnAloneAndTheOthersCannotComeBack() throws Exception {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of())) {
      int survivor = (cluster.indexOf(cluster.leaderOf("a")) + 1) % 3;
      int first = (survivor + 1) % 3;
      int second = (survivor + 2) % 3;
      List<String> lost = List.of(cluster.nameOf(first), cluster.nameOf(second));
      ClusterRecovery recovery = new ClusterRecovery(cluster.admin.connection());
      leaderOf(cluster, "a").call("SET", "a", "kept");
      leaderOf(cluster, "a").call("WAIT", 2, 0);
      assertThatThrownBy(() -> recovery.plan(lost)).hasMessageEndingWith("so it is not lost");

      // The two go on without the survivor, in the shard and in the catalog.
      cluster.kill(survivor);
      cluster.awaitSettled();
      leaderOf(cluster, "a").call("SET", "b", "lost");
      leaderOf(cluster, "a").call("EXPIRY.ROUTE", "SET", "lost", "x:*", "queue");
      assertThatThrownBy(() -> recovery.plan(List.of(cluster.nameOf(survivor))))
          .hasMessageContaining("use replace-node");
      cluster.kill(first);
      cluster.kill(second);
      cluster.start(survivor);

      try (ClusterAdmin admin = cluster.newAdmin(survivor)) {
        ClusterRecovery fresh = new ClusterRecovery(admin.connection());
        assertThatThrownBy(() -> fresh.plan(lost.subList(0, 1)))
            .hasMessageEndingWith("name it too");
        ClusterRecovery.Plan plan = fresh.plan(lost);
        assertThat(plan.consequences()).anyMatch(line -> line.contains("It was a follower"));
        fresh.record(plan);
      }
      assertThat(cluster.awaitSettled().state()).isEqualTo("degraded");
      leaderOf(cluster, "a").call("SET", "c", "new");

      cluster.start(first);
      assertThat(cluster.node(first).stopReason().get()).contains("removal");
      cluster.stop(first);

      cluster.stop(survivor);
      cluster.start(survivor);
      cluster.awaitSettled();
      for (int added = 0; added < 2; added++) {
        cluster.admin.addNode(cluster.busOf(cluster.startNew()));
        cluster.awaitSettled();
      }
      assertThat(cluster.admin.status().state()).isEqualTo("ok");
      cluster.kill(survivor);
      assertThat(leaderOf(cluster, "a").call("KEYS", "*").asList())
          .map(key -> key.asString())
          .containsExactlyInAnyOrder("a", "c");
      assertThat(cluster.catalog().routes().byName()).isEmpty();
    }
  }

  @Test
  void aLargerClusterKeepsItsOtherShardsAndRefusesALostLeader() throws Exception {
    try (TestCluster cluster = new TestCluster(directory, 2, Map.of())) {
      int added = cluster.startNew();
      cluster.admin.addNode(cluster.busOf(added));
      cluster.awaitSettled();
      Replica moved = cluster.node(added).replicas().get(0);
      String safe = cluster.keyOutside(moved);
      String key = cluster.keyOutside(cluster.leaderOf(safe));
      for (String each : List.of(safe, key)) {
        leaderOf(cluster, each).call("SET", each, "kept");
        leaderOf(cluster, each).call("WAIT", 2, 0);
      }
      List<Integer> hosts =
          cluster.replicasOf(key).stream().map(cluster::indexOf).sorted().toList();
      int survivor = hosts.get(0);
      String survivorId = cluster.node(survivor).self().id();
      String lostId = cluster.node(added).self().id();
      List<Integer> lost = hosts.subList(1, 3);
      for (int index : lost) {
        cluster.kill(index);
      }
      cluster.awaitVoters();
      recover(cluster, lost);
      assertThat(cluster.catalog().nodes()).hasSize(2);
      RaftMember member = cluster.leaderOf(key).journal().member();
      long term = member.term();

      AppendEntriesRequestProto heartbeat =
          AppendEntriesRequestProto.newBuilder()
              .setLeaderTerm(term + 100)
              .setServerRequest(
                  RaftRpcRequestProto.newBuilder()
                      .setRequestorId(ByteString.copyFromUtf8(lostId))
                      .setReplyId(ByteString.copyFromUtf8(survivorId))
                      .setRaftGroupId(
                          ProtoUtils.toRaftGroupIdProtoBuilder(
                              member.division().getMemberId().getGroupId())))
              .build();
      CompletableFuture<?> answer =
          cluster
              .node(survivor)
              .raft()
              .calls()
              .call(
                  cluster.busOf(survivor),
                  RaftServerProtocolServiceGrpc.getAppendEntriesMethod(),
                  heartbeat,
                  Duration.ofMinutes(1));

      assertThatThrownBy(answer::join).hasMessageContaining("has given this node up");
      assertThat(member.term()).isEqualTo(term);
      for (String each : List.of(safe, key)) {
        assertThat(leaderOf(cluster, each).call("GET", each).asString()).isEqualTo("kept");
      }
    }
  }

  @Test
  void slotsThatNoShardOrTwoShardsServeGetOneOwner() throws Exception {
    try (TestCluster cluster = new TestCluster(directory, 2, Map.of())) {
      Broker one = leaderOf(cluster, "a");
      String other = cluster.keyOutside(cluster.leaderOf("a"));
      leaderOf(cluster, other).call("SET", other, "kept");
      // As if this shard had missed taking over one slot, and handing over another.
      setStanding(one, "a", Standing.FOREIGN);
      setStanding(one, other, Standing.SERVED);
      one.call("SET", other, "stale");
      List<String> notes = new ArrayList<>();

      new ClusterRecovery(cluster.admin.connection()).mendSlots(Duration.ofMinutes(1), notes::add);

      assertThat(notes).singleElement().asString().startsWith("The keys of 1 slots are lost");
      one.call("SET", "a", 1);
      assertThatThrownBy(() -> one.call("GET", other)).hasMessageStartingWith("MOVED");
      assertThat(leaderOf(cluster, other).call("GET", other).asString()).isEqualTo("kept");
    }
  }

  private static void setStanding(Broker leader, String key, Standing standing) {
    BitSet slot = new BitSet();
    slot.set(HashSlot.of(Bytes.of(key)));
    Engine engine = leader.unwrap(Engine.class);
    new LeaderSteps(engine).runCommitted(() -> engine.router().slots().set(slot, standing));
  }

  private static void recover(TestCluster cluster, List<Integer> lost) throws IOException {
    ClusterRecovery recovery = new ClusterRecovery(cluster.admin.connection());
    recovery.record(recovery.plan(lost.stream().map(cluster::nameOf).toList()));
    cluster.awaitSettled();
  }

  private static Broker leaderOf(TestCluster cluster, String key) {
    return cluster.leaderOf(key).broker();
  }
}
