package dev.millrace.cluster.admin;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.Recovery;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.node.NodeCalls;
import dev.millrace.cluster.node.NodeReport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Has a cluster go on without nodes that are lost for good, although they were a majority. */
public final class ClusterRecovery {
  private static final long POLL_MILLIS = 200;

  private final ClusterConnection cluster;

  /**
   * A recovery that has been worked out, and not yet made.
   *
   * @param lost the ids of the nodes
   * @param consequences sentences for the operator
   */
  public record Plan(Set<String> lost, Recovery recovery, List<String> consequences) {}

  public ClusterRecovery(ClusterConnection cluster) {
    this.cluster = cluster;
  }

  /**
   * Changes nothing. The nodes are named by their addresses for clients, or by their ids.
   *
   * @throws RefusedChange unless exactly these nodes are silent, and some group needs the recovery
   */
  public Plan plan(List<String> names) throws IOException {
    Map<String, NodeReport> reports = cluster.survey();
    Catalog catalog = cluster.catalog();
    Set<String> lost = new LinkedHashSet<>();
    names.forEach(name -> lost.add(ClusterAdmin.find(catalog, name).id()));
    for (NodeEntry node : catalog.nodes()) {
      boolean answers = reports.containsKey(node.id());
      RefusedChange.unless(
          !answers || !lost.contains(node.id()), node.name() + " answers, so it is not lost");
      RefusedChange.unless(
          answers || lost.contains(node.id()),
          node.name() + " does not answer either; start it, or name it too");
    }
    Recovery recovery =
        Recovery.of(
            catalog,
            lost,
            group -> Comparator.comparingLong(node -> offsetOf(reports, node, group)));
    RefusedChange.unless(
        !recovery.survivors().isEmpty(),
        "every shard and the catalog still have a majority; use replace-node, which loses nothing");
    return new Plan(lost, recovery, describe(catalog, recovery, reports));
  }

  /** Records a recovery, which the nodes then carry out. */
  public void record(Plan plan) throws IOException {
    if (!plan.recovery().bypassesVoters()) {
      cluster.update(
          latest -> {
            if (latest.lostNodes().containsAll(plan.lost())) {
              return latest;
            }
            // The nodes keep reporting who leads and who is down, so it is worked out again.
            Map<String, String> survivors = plan.recovery().survivors();
            Recovery again =
                Recovery.of(
                    latest,
                    plan.lost(),
                    group -> Comparator.comparing(node -> node.equals(survivors.get(group))));
            RefusedChange.unless(
                again.survivors().equals(survivors), "the cluster has just changed; try again");
            return again.after();
          });
      return;
    }
    Catalog decree = plan.recovery().decree();
    // A node that misses it gets it from the others.
    ClusterConnection.awaitAll(
        decree.nodes().stream()
            .filter(node -> !decree.lostNodes().contains(node.id()))
            .map(
                node ->
                    NodeCalls.offer(
                        cluster.client,
                        node,
                        new NodeCalls.Offer(node.id(), decree),
                        ClusterConnection.TIMEOUT)));
    cluster.remember(decree);
  }

  /**
   * Waits for every shard to have a leader, and mends what the survivors missed of slot moves.
   *
   * @param notes gets a sentence for each loss that this finds
   */
  public void mendSlots(Duration limit, Consumer<String> notes) throws TimeoutException {
    SlotAudit audit = new SlotAudit(cluster, notes);
    long startNanos = System.nanoTime();
    while (true) {
      String obstacle = "slots are moving";
      try {
        if (audit.step()) {
          return;
        }
      } catch (IOException e) {
        obstacle = e.getMessage();
      }
      if (Duration.ofNanos(System.nanoTime() - startNanos).compareTo(limit) > 0) {
        throw new TimeoutException(obstacle + "; run recover without nodes to go on waiting");
      }
      LockSupport.parkNanos(MILLISECONDS.toNanos(POLL_MILLIS));
    }
  }

  private static List<String> describe(
      Catalog catalog, Recovery recovery, Map<String, NodeReport> reports) {
    List<String> lines = new ArrayList<>();
    recovery
        .survivors()
        .forEach(
            (group, node) -> {
              NodeReport report = requireNonNull(reports.get(node));
              ShardEntry shard = catalog.shard(group);
              lines.add(
                  shard == null
                      ? "The catalog goes on from the newest copy. Changes of users, settings and routes that only the lost nodes had are lost."
                      : describe(shard, report));
            });
    lines.add(
        "A lost node that starts again deletes its replicas, so copy its directory first if you may want it.");
    lines.add("Copies are missing until you have run add-node once for each lost node.");
    return lines;
  }

  private static String describe(ShardEntry shard, NodeReport survivor) {
    String name = survivor.node().name();
    RefusedChange.unless(
        survivor.replica(shard.id()) != null,
        "the last replica of shard %d, on %s, is not running; see that node's log"
            .formatted(shard.number(), name));
    String loss =
        survivor.node().id().equals(shard.leader())
            ? "It is the last leader that the catalog knows, so nothing acknowledged is lost unless another was elected since."
            : "It was a follower, so acknowledged writes that had not reached it are lost: the last moments', or all since it was last in touch.";
    return "Shard %d goes on from its replica on %s. %s".formatted(shard.number(), name, loss);
  }

  private static long offsetOf(Map<String, NodeReport> reports, String node, String group) {
    NodeReport.ReplicaReport replica = requireNonNull(reports.get(node)).replica(group);
    return replica == null ? -1 : replica.offset();
  }
}
