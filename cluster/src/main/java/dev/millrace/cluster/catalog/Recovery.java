package dev.millrace.cluster.catalog;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.rpc.Peer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The change of a catalog that gives up nodes without the consent of a majority.
 *
 * <p>A group that keeps its majority drops them in the usual way. Any other group is left with one
 * member, its <em>survivor</em>, whose node then writes that into its own Raft log. Every node
 * shuts out the lost ones, which may still be a majority of the old members.
 *
 * @param survivors the node that each group without a majority goes on from, by the group's id
 * @param after the catalog that results, with the version that it had before
 */
public record Recovery(Map<String, String> survivors, Catalog after) {
  /** The lost voters may have made versions that no other node has seen, but not this many. */
  private static final long VERSION_GAP = 1L << 32;

  /**
   * Plans to give up some nodes.
   *
   * @param lost their ids
   * @param preference by a group's id, which of two nodes has more of its log
   * @throws RefusedChange if a shard would have no replica left
   */
  public static Recovery of(
      Catalog before, Set<String> lost, Function<String, Comparator<String>> preference) {
    Catalog catalog =
        before.withLost(Stream.concat(before.lostNodes().stream(), lost.stream()).toList());
    for (String node : lost) {
      catalog = catalog.changeNode(node, entry -> entry.asLeaving().withDown(true));
    }
    Map<String, String> survivors = new LinkedHashMap<>();
    for (String group : before.groupIds()) {
      Memberships memberships = before.membershipsOf(group);
      if (keepsMajority(memberships.formerNodes(), lost)
          && keepsMajority(memberships.wantedNodes(), lost)) {
        catalog = catalog.withMemberships(group, leaving(memberships, lost));
      } else {
        Membership survivor = survivorOf(before, group, lost, preference.apply(group));
        survivors.put(group, survivor.node());
        catalog =
            catalog
                .changeNode(survivor.node(), NodeEntry::asStaying)
                .withMemberships(group, new Memberships(List.of(survivor)))
                .changeShard(group, shard -> shard.restartedOn(survivor.node()));
      }
      catalog = catalog.changeShard(group, shard -> withoutLostPreference(shard, lost));
    }
    return new Recovery(survivors, catalog.tidied());
  }

  /** Whether the voters cannot commit this change, so that each node must be handed it. */
  public boolean bypassesVoters() {
    return survivors.containsKey(after.id());
  }

  /** The catalog to hand over. It is newer than any that the lost voters have. */
  public Catalog decree() {
    return after.withVersion(after.version() + VERSION_GAP);
  }

  /**
   * Whether a node is a group's survivor, and has yet to drop the other members from its log.
   *
   * @param members the group's members as that log has them
   */
  public static boolean isDue(Catalog catalog, String group, String node, List<Peer> members) {
    Memberships listed = catalog.membershipsOf(group);
    return !catalog.lostNodes().isEmpty()
        && listed.formerNodes().equals(List.of(node))
        && members.stream().anyMatch(member -> listed.on(member.id()) == null);
  }

  private static boolean keepsMajority(List<String> nodes, Set<String> lost) {
    return 2 * nodes.stream().filter(lost::contains).count() < nodes.size();
  }

  private static Memberships leaving(Memberships before, Set<String> lost) {
    Memberships memberships = before;
    for (String node : lost) {
      memberships = memberships.change(node, each -> each.in(Membership.Phase.LEAVING));
    }
    return memberships;
  }

  /** A member that is still joining may have next to nothing, and so is never chosen. */
  private static Membership survivorOf(
      Catalog catalog, String group, Set<String> lost, Comparator<String> preference) {
    Memberships memberships = catalog.membershipsOf(group);
    Optional<String> survivor =
        memberships.formerNodes().stream().filter(node -> !lost.contains(node)).max(preference);
    if (survivor.isPresent()) {
      return requireNonNull(memberships.on(survivor.get())).in(Membership.Phase.VOTING);
    }
    ShardEntry shard = catalog.shard(group);
    if (shard != null) {
      throw new RefusedChange(
          "shard %d would have no replica left; make a new cluster, and import a backup"
              .formatted(shard.number()));
    }
    // Every node has a copy of the catalog, so any can found its group anew.
    NodeEntry founder =
        catalog.nodes().stream()
            .filter(node -> !lost.contains(node.id()))
            .min(Comparator.comparing(NodeEntry::leaving))
            .orElseThrow();
    return Membership.on(founder.id(), Membership.Phase.VOTING);
  }

  private static ShardEntry withoutLostPreference(ShardEntry shard, Set<String> lost) {
    return lost.contains(shard.preferred())
        ? shard.preferring(shard.memberships().wantedNodes().get(0))
        : shard;
  }
}
