package dev.millrace.cluster.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.Backlog;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.node.NodeReport.ReplicaReport;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A change is refused if the data would not fit. */
class CapacityCheckTest {
  private static final long NODE_LIMIT_BYTES = 1200L << 20;
  private static final long DISK_ROOM_BYTES = 10_000L << 20;

  @Test
  void aRefusedChangeIsNotRecordedUnlessItIsForced(@TempDir Path directory) throws IOException {
    try (TestCluster cluster =
        new TestCluster(directory, 1, Map.of("maxmemory", "600kb", "spill-to-disk", "no"))) {
      cluster.leaderOf("large").broker().call("SET", "large", new byte[400 << 10]);

      assertThatThrownBy(cluster.admin::addShard)
          .isInstanceOf(RefusedChange.class)
          .hasMessageContainingAll("shard 1 would hold about 0.4 MB", "maxmemory of 0.3 MB");
      assertThat(cluster.catalog().shards()).hasSize(1);

      cluster.admin.force();
      cluster.admin.addShard();
      assertThat(cluster.catalog().shards()).hasSize(2);
    }
  }

  @Test
  void dataThatCanMoveToDiskNeedNotFitTheMemory(@TempDir Path directory) throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of("maxmemory", "1200kb"))) {
      new Backlog("jobs").add(cluster.leaderOf("jobs").broker(), 400 << 10);
      cluster.leaderOf("large").broker().call("SET", "large", new byte[400 << 10]);
      assertThat(cluster.admin.status().shards().get(0).usedBytes()).isGreaterThan(600 << 10);

      cluster.admin.addShard();
      assertThat(cluster.catalog().shards()).hasSize(2);
    }
  }

  @Test
  void theDisksMustHoldWhatComesToThem() {
    UnaryOperator<Catalog> removal = catalog -> CatalogChanges.removeNode(catalog, "node0");
    assertThat(change(cluster(4, 4), 10, 9_900, removal).isSettled()).isFalse();
    assertThatThrownBy(() -> change(cluster(4, 4), 10, 10_000, removal))
        .isInstanceOf(RefusedChange.class)
        .hasMessageContaining("10010.0 MB more, and its disk has room for 10000.0 MB");
    // The new shard takes a quarter of each of the three.
    assertThat(change(cluster(3, 3), 10, 13_000, CatalogChanges::addShard).shards()).hasSize(4);
    assertThatThrownBy(() -> change(cluster(3, 3), 10, 14_000, CatalogChanges::addShard))
        .isInstanceOf(RefusedChange.class);
  }

  @Test
  void theRemainingNodesMustHoldTheReplicasOfARemovedOne() {
    assertFitsUpTo(300, cluster(4, 4), catalog -> CatalogChanges.removeNode(catalog, "node0"));
  }

  @Test
  void aShardOnTheSameNodesTakesMemoryFromTheOthers() {
    assertFitsUpTo(300, cluster(3, 3), CatalogChanges::addShard);
  }

  @Test
  void theRemainingShardsMustHoldTheSlotsOfARemovedOneWhileItIsStillThere() {
    assertFitsUpTo(225, cluster(3, 4), catalog -> CatalogChanges.removeShard(catalog, 2));
  }

  @Test
  void aFullClusterMayGrowOntoANewNode() {
    Catalog grown = CatalogChanges.addNode(cluster(3, 3), node(3));
    for (var shard : grown.shards()) {
      grown = grown.withMemberships(shard.id(), shard.memberships().settled());
    }

    assertThat(change(grown, 410, CatalogChanges::addShard).shards()).hasSize(4);
  }

  @Test
  void aShardThatDoesNotAnswerIsNotTakenForEmpty() {
    assertThatThrownBy(() -> new CapacityCheck(Map.of()).requireReports(cluster(3, 3)))
        .isInstanceOf(IOException.class)
        .hasMessageContaining("no replica of shard 1");
  }

  private static void assertFitsUpTo(long megabytes, Catalog before, UnaryOperator<Catalog> plan) {
    assertThat(change(before, megabytes - 1, plan).isSettled()).isFalse();
    assertThatThrownBy(() -> change(before, megabytes + 1, plan))
        .isInstanceOf(RefusedChange.class)
        .hasMessageContaining("maxmemory of 300.0 MB");
  }

  private static Catalog change(Catalog before, long shardMegabytes, UnaryOperator<Catalog> plan) {
    return change(before, shardMegabytes, 0, plan);
  }

  private static Catalog change(
      Catalog before, long heapMegabytes, long diskMegabytes, UnaryOperator<Catalog> plan) {
    Map<String, NodeReport> reports = new HashMap<>();
    for (NodeEntry node : before.nodes()) {
      List<ReplicaReport> replicas =
          before.shards().stream()
              .filter(shard -> shard.memberships().on(node.id()) != null)
              .map(
                  shard ->
                      new ReplicaReport(
                          shard.id(),
                          false,
                          0,
                          0,
                          heapMegabytes << 20,
                          0,
                          diskMegabytes << 20,
                          "",
                          false))
              .toList();
      reports.put(
          node.id(), new NodeReport(node, before, NODE_LIMIT_BYTES, DISK_ROOM_BYTES, replicas));
    }
    return new CapacityCheck(reports).checked(before, plan.apply(before));
  }

  private static Catalog cluster(int nodes, int shards) {
    return CatalogChanges.create(
        IntStream.range(0, nodes).mapToObj(CapacityCheckTest::node).toList(), shards);
  }

  private static NodeEntry node(int number) {
    return new NodeEntry("node" + number, "host" + number, 7000, 17_000, false, false);
  }
}
