package dev.millrace.cluster.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.node.NodeCalls;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.node.NodeSettings;
import dev.millrace.cluster.rpc.ClusterKey;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Inspects and changes a cluster for an operator, through the first of some nodes that answers.
 * Addresses are those of the nodes' cluster ports. A change is only recorded here. The nodes carry
 * it out, whether or not anybody waits for it.
 *
 * <p>Each method throws {@link RefusedChange} if the cluster's state does not allow the change, and
 * {@link IOException} if a node or a majority that it needs does not answer.
 */
public final class ClusterAdmin implements AutoCloseable {
  private static final long POLL_MILLIS = 200;

  private final ClusterConnection cluster;
  private boolean forced;

  public ClusterAdmin(ClusterKey key, List<String> seeds) {
    cluster = new ClusterConnection(key, seeds);
  }

  /** It closes with this object. */
  public ClusterConnection connection() {
    return cluster;
  }

  /** From now on a change is made even if the data would not {@linkplain CapacityCheck fit}. */
  public void force() {
    forced = true;
  }

  /** Makes new nodes a cluster. Asking again finishes a creation that was cut short. */
  public void create(List<String> addresses, int shards) throws IOException {
    List<NodeReport> reports =
        ClusterConnection.awaitAll(
            addresses.stream()
                .map(
                    address ->
                        NodeCalls.describe(cluster.client, address, ClusterConnection.TIMEOUT)));
    List<NodeEntry> nodes = reports.stream().map(NodeReport::node).toList();
    requireAlike(nodes);
    Catalog catalog =
        reports.stream()
            .flatMap(report -> Stream.ofNullable(report.catalog()))
            .findFirst()
            .orElseGet(() -> CatalogChanges.create(nodes, shards));
    for (NodeReport report : reports) {
      Catalog own = report.catalog();
      if (catalog.node(report.node().id()) == null
          || (own != null && !own.id().equals(catalog.id()))) {
        throw new RefusedChange("some of these nodes are part of a cluster already");
      }
    }
    ClusterConnection.awaitAll(
        nodes.stream()
            .map(
                node ->
                    NodeCalls.offer(
                        cluster.client,
                        node,
                        new NodeCalls.Offer(node.id(), catalog),
                        ClusterConnection.TIMEOUT)));
    cluster.remember(catalog);
  }

  public void addNode(String address) throws IOException {
    NodeEntry node = newcomer(address);
    cluster.update(
        catalog ->
            catalog.node(node.id()) == null ? CatalogChanges.addNode(catalog, node) : catalog);
  }

  /** The old node is named by its address for clients, or by its id. It may be dead. */
  public void replaceNode(String old, String address) throws IOException {
    NodeEntry node = newcomer(address);
    cluster.update(catalog -> CatalogChanges.replaceNode(catalog, find(catalog, old).id(), node));
  }

  /** The node is named by its address for clients, or by its id. It may be dead. */
  public void removeNode(String old) throws IOException {
    updateIfDataFits(catalog -> CatalogChanges.removeNode(catalog, find(catalog, old).id()));
  }

  public void addShard() throws IOException {
    updateIfDataFits(CatalogChanges::addShard);
  }

  public void removeShard(int number) throws IOException {
    updateIfDataFits(catalog -> CatalogChanges.removeShard(catalog, number));
  }

  /** The newest that any node knows. It needs no majority. */
  public Overrides overrides() throws IOException {
    cluster.survey();
    return cluster.catalog().overridesOrNone();
  }

  /** Lets each node's files and flags decide these users and settings again. */
  public void dropOverrides(List<String> users, List<String> settings) throws IOException {
    cluster.survey();
    for (String name : users) {
      requireOverridden(cluster.catalog().overridesOrNone().users(), "user", name);
    }
    for (String name : settings) {
      requireOverridden(cluster.catalog().overridesOrNone().settings(), "setting", name);
    }
    cluster.update(
        catalog ->
            catalog.withOverrides(
                catalog
                    .overridesOrNone()
                    .changeUsers(all -> users.forEach(all::remove))
                    .changeSettings(all -> settings.forEach(all::remove))));
    String unconfirmed = NodeCalls.confirmEverywhere(cluster.client, cluster.catalog());
    if (unconfirmed != null) {
      throw new IOException(unconfirmed);
    }
  }

  /** Asks every node. It needs no majority. */
  public ClusterStatus status() throws IOException {
    Map<String, NodeReport> reports = cluster.survey();
    return ClusterStatus.of(cluster.catalog(), reports);
  }

  /**
   * Waits until no change is under way, and every node that answers sends clients to the leaders.
   *
   * @param progress sees the status of each look
   */
  public ClusterStatus awaitSettled(Duration limit, Consumer<ClusterStatus> progress)
      throws IOException, TimeoutException {
    long startNanos = System.nanoTime();
    while (true) {
      Map<String, NodeReport> reports = cluster.survey();
      Catalog catalog = cluster.catalog();
      ClusterStatus status = ClusterStatus.of(catalog, reports);
      progress.accept(status);
      if (catalog.isSettled()
          && reports.values().stream().allMatch(report -> catalog.equals(report.catalog()))
          && catalog.shards().stream().allMatch(shard -> isSteady(shard, reports))) {
        return status;
      }
      if (Duration.ofNanos(System.nanoTime() - startNanos).compareTo(limit) > 0) {
        throw new TimeoutException("the cluster is still " + status.state());
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(POLL_MILLIS));
    }
  }

  @Override
  public void close() {
    cluster.close();
  }

  /**
   * Whether a shard is led by its preferred node, or by another if that does not answer, and the
   * catalog shows its leader and ports.
   */
  private static boolean isSteady(ShardEntry shard, Map<String, NodeReport> reports) {
    String leader = reports.containsKey(shard.preferred()) ? shard.preferred() : shard.leader();
    NodeReport report = reports.get(leader);
    NodeReport.ReplicaReport replica = report == null ? null : report.replica(shard.id());
    return replica != null
        && replica.serving()
        && Objects.equals(leader, shard.leader())
        && shard.memberships().all().stream()
            .allMatch(membership -> isServed(shard, membership, reports.get(membership.node())));
  }

  private static boolean isServed(
      ShardEntry shard, Membership membership, @Nullable NodeReport report) {
    return report == null || (membership.ports() != null && report.replica(shard.id()) != null);
  }

  private void updateIfDataFits(UnaryOperator<Catalog> change) throws IOException {
    if (forced) {
      cluster.update(change);
      return;
    }
    CapacityCheck capacity = new CapacityCheck(cluster.survey());
    capacity.requireReports(cluster.catalog());
    cluster.update(before -> capacity.checked(before, change.apply(before)));
  }

  private NodeEntry newcomer(String address) throws IOException {
    NodeReport report = cluster.describe(address);
    NodeEntry node = report.node();
    if (report.catalog() != null && cluster.catalog().node(node.id()) == null) {
      throw new RefusedChange(
          node.name() + " has been part of a cluster; start it on an empty directory");
    }
    requireAlike(List.of(node, cluster.catalog().nodes().get(0)));
    return node;
  }

  private static void requireOverridden(Map<String, String> all, String kind, String name) {
    if (!all.containsKey(name)) {
      throw new RefusedChange("no command has set the " + kind + " '" + name + "'");
    }
  }

  private static void requireAlike(List<NodeEntry> nodes) {
    if (nodes.stream().map(node -> NodeSettings.isLoopback(node.host())).distinct().count() > 1) {
      throw new RefusedChange(
          "some nodes announce a loopback address and others do not; set bind on each");
    }
  }

  static NodeEntry find(Catalog catalog, String name) {
    return catalog.nodes().stream()
        .filter(node -> node.name().equals(name) || node.id().equals(name))
        .min(Comparator.comparing(NodeEntry::leaving))
        .orElseThrow(() -> new RefusedChange(name + " is no member of the cluster"));
  }
}
