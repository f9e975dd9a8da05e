package dev.millrace.cluster.admin;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.move.SlotPlan;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.node.NodeReport.ReplicaReport;
import io.netty.util.NetUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A cluster as its nodes have just described it.
 *
 * @param state {@code ok}; {@code changing} while it carries out a change; {@code degraded} if a
 *     replica is missing; {@code down} if a shard has no leader; {@code importing} from the start
 *     of an import to its end
 */
public record ClusterStatus(
    String id,
    long version,
    String state,
    int movingSlots,
    List<Node> nodes,
    List<Shard> shards,
    List<Move> moves) {
  public static final String UNREACHABLE = "unreachable";

  /** The state is {@code up}, {@code leaving} or {@code unreachable}. */
  public record Node(
      String id,
      String address,
      int clusterPort,
      String state,
      @JsonProperty("keeper") boolean voter) {}

  /**
   * The figures are the leader's, and zero without one.
   *
   * @param usedBytes its data in the heap
   * @param diskBytes its data that has moved to disk
   */
  public record Shard(
      int number,
      String id,
      int slots,
      int wantedSlots,
      long keys,
      long usedBytes,
      long diskBytes,
      List<Member> replicas) {
    public boolean isLed() {
      return replicas.stream().anyMatch(member -> member.role().equals("leader"));
    }
  }

  /**
   * One replica.
   *
   * @param role {@code leader}, {@code follower}, {@code joining}, {@code leaving} or {@code
   *     unreachable}
   * @param offset how far its log reaches
   */
  public record Member(
      String id, String node, String address, String role, boolean preferred, long offset) {}

  /**
   * The slots that have yet to go from one shard to another, which are named by number.
   *
   * @param problem why the last try failed; empty if it did not
   */
  public record Move(int from, int to, int slots, String problem) {}

  public boolean isHealthy() {
    return state.equals("ok") || state.equals("changing");
  }

  static ClusterStatus of(Catalog catalog, Map<String, NodeReport> reports) {
    List<Node> nodes =
        catalog.nodes().stream()
            .map(node -> node(catalog, node, reports.containsKey(node.id())))
            .toList();
    List<Shard> shards =
        catalog.shards().stream().map(shard -> shard(catalog, shard, reports)).toList();
    boolean whole =
        reports.size() == nodes.size()
            && !catalog.lacksReplicas()
            && shards.stream()
                .flatMap(shard -> shard.replicas().stream())
                .noneMatch(member -> member.role().equals(UNREACHABLE));
    String state;
    if (shards.stream().anyMatch(shard -> shard.slots() > 0 && !shard.isLed())) {
      state = "down";
    } else if (reports.values().stream()
        .flatMap(report -> report.replicas().stream())
        .anyMatch(replica -> replica.serving() && replica.importing())) {
      state = "importing";
    } else if (!catalog.isSettled() || !shards.stream().allMatch(Shard::isLed)) {
      state = "changing";
    } else {
      state = whole ? "ok" : "degraded";
    }
    int moving = catalog.owners().differences(catalog.wanted()).cardinality();
    return new ClusterStatus(
        catalog.id(), catalog.version(), state, moving, nodes, shards, moves(catalog, reports));
  }

  private static List<Move> moves(Catalog catalog, Map<String, NodeReport> reports) {
    SlotPlan plan = SlotPlan.of(catalog);
    List<Move> moves = new ArrayList<>();
    for (ShardEntry from : catalog.shards()) {
      NodeReport report = reports.get(from.leader());
      ReplicaReport leader = report == null ? null : report.replica(from.id());
      String problem = leader == null ? "its source has no leader" : leader.moveProblem();
      for (ShardEntry to : catalog.shards()) {
        int slots = plan.due(from.id(), to.id()).cardinality();
        if (slots > 0) {
          moves.add(new Move(from.number(), to.number(), slots, problem));
        }
      }
    }
    return moves;
  }

  private static Node node(Catalog catalog, NodeEntry node, boolean answered) {
    String state = node.leaving() ? "leaving" : "up";
    return new Node(
        node.id(),
        node.name(),
        node.busPort(),
        answered ? state : UNREACHABLE,
        catalog.voters().on(node.id()) != null);
  }

  private static Shard shard(Catalog catalog, ShardEntry shard, Map<String, NodeReport> reports) {
    List<Member> members = new ArrayList<>();
    ReplicaReport leader = new ReplicaReport(shard.id(), false, 0, 0, 0, 0, 0, "", false);
    for (Membership membership : shard.memberships().all()) {
      NodeEntry node = requireNonNull(catalog.node(membership.node()));
      NodeReport report = reports.get(node.id());
      ReplicaReport replica = report == null ? null : report.replica(shard.id());
      leader = replica != null && replica.serving() ? replica : leader;
      Membership.Ports ports = membership.ports();
      members.add(
          new Member(
              membership.id(),
              node.name(),
              ports == null ? "" : NetUtil.toSocketAddressString(node.host(), ports.first()),
              role(membership, replica),
              node.id().equals(shard.preferred()),
              replica == null ? 0 : replica.offset()));
    }
    return new Shard(
        shard.number(),
        shard.id(),
        catalog.owners().slotsOf(shard.id()).cardinality(),
        catalog.wanted().slotsOf(shard.id()).cardinality(),
        leader.keys(),
        leader.usedBytes(),
        leader.diskBytes(),
        members);
  }

  private static String role(Membership membership, @Nullable ReplicaReport replica) {
    if (replica != null && replica.serving()) {
      return "leader";
    }
    if (membership.phase() != Membership.Phase.VOTING) {
      return membership.phase().name().toLowerCase(Locale.ROOT);
    }
    return replica == null ? UNREACHABLE : "follower";
  }
}
