package dev.millrace.cluster.admin;

import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.node.ClusterNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.dashboard.internal.DashboardServer;
import dev.millrace.server.dashboard.internal.NodeView;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.Comparator;
import java.util.List;
import java.util.LongSummaryStatistics;

/** A node's dashboard, whose cluster view shows what {@link ClusterAdmin#status} does. */
public final class NodeDashboard implements NodeView, AutoCloseable {
  private final ClusterNode node;
  private final ClusterAdmin admin;
  private final DashboardServer dashboard;

  /** As {@link DashboardServer#start(dev.millrace.broker.Broker, int)}. */
  public NodeDashboard(ClusterNode node, ClusterKey key, Settings settings, int port) {
    this.node = node;
    admin = new ClusterAdmin(key, List.of(node.self().busAddress()));
    dashboard = DashboardServer.start(this, settings, port);
  }

  public URI url() {
    return dashboard.url();
  }

  @Override
  public List<Replica> replicas() {
    int firstPort = node.self().port();
    return node.replicas().stream()
        .sorted(Comparator.comparing(replica -> replica.ports().first() != firstPort))
        .map(
            replica -> {
              Topology.Shard shard = node.topology().shard(replica.myShardId());
              return new Replica(
                  replica.shardNumber(),
                  replica.broker(),
                  replica.leads(),
                  shard != null && shard.led(),
                  shard == null ? 0 : shard.slotCount(),
                  shard == null || !replica.leads() ? 0 : lagOf(replica, shard));
            })
        .toList();
  }

  @Override
  public boolean isMember() {
    return node.isMember();
  }

  @Override
  public synchronized Object describeCluster() {
    try {
      return Json.toPlainValues(new ClusterPage(node.self().id(), admin.status()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public int movingSlots() {
    Catalog catalog = node.catalog().current();
    return catalog.owners().differences(catalog.wanted()).cardinality();
  }

  @Override
  public long droppedMessages() {
    return node.crossShard().droppedMessages();
  }

  @Override
  public void close() {
    dashboard.close();
    admin.close();
  }

  private static long lagOf(ClusterView leader, Topology.Shard shard) {
    LongSummaryStatistics offsets =
        shard.members().stream().mapToLong(each -> leader.offsetOf(each.id())).summaryStatistics();
    return offsets.getMax() - offsets.getMin();
  }

  private record ClusterPage(String self, ClusterStatus status) {}
}
