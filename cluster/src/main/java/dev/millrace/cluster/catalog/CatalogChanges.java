package dev.millrace.cluster.catalog;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What operators may ask for, as changes to a catalog. Each only records the aim, which the nodes
 * then work towards. Each may throw {@link RefusedChange}.
 */
public final class CatalogChanges {
  public static final int REPLICAS = 3;
  public static final int MAX_SHARDS = 256;

  private CatalogChanges() {}

  public static Catalog create(List<NodeEntry> nodes, int shardCount) {
    RefusedChange.unless(nodes.size() >= REPLICAS, "a cluster needs at least 3 nodes");
    RefusedChange.unless(
        shardCount >= 1 && shardCount <= MAX_SHARDS,
        "a cluster has from 1 to " + MAX_SHARDS + " shards");
    List<String> ring = nodes.stream().map(NodeEntry::id).toList();
    List<ShardEntry> shards = new ArrayList<>();
    for (int index = 0; index < shardCount; index++) {
      int first = index;
      shards.add(
          newShard(
              index + 1,
              IntStream.range(0, REPLICAS)
                  .mapToObj(step -> ring.get((first + step) % ring.size()))
                  .toList()));
    }
    SlotMap slots = Ring.of(shards.stream().map(ShardEntry::id).toList());
    Memberships voters = Memberships.founding(ring.subList(0, REPLICAS));
    Catalog catalog =
        new Catalog(
            Catalog.newId(),
            Catalog.FIRST_VERSION,
            List.of(),
            voters,
            shards,
            slots,
            slots,
            Routes.NONE,
            null,
            null);
    for (NodeEntry node : nodes) {
      catalog = enroll(catalog, node);
    }
    return catalog;
  }

  /**
   * The new node joins each group that lacks a member. It then takes replicas from the busiest
   * nodes, until it has its share.
   */
  public static Catalog addNode(Catalog before, NodeEntry node) {
    requireSettled(before);
    Catalog catalog = enroll(before, node);
    for (String group : before.groupIds()) {
      Memberships memberships = before.membershipsOf(group);
      if (memberships.all().size() < REPLICAS) {
        catalog = catalog.withMemberships(group, memberships.adding(node.id()));
      }
    }
    for (ShardEntry shard : catalog.shards()) {
      String busiest = Collections.max(shard.memberships().wantedNodes(), byLoadIn(catalog, shard));
      if (shard.memberships().on(node.id()) == null
          && replicasOn(catalog, busiest) > replicasOn(catalog, node.id()) + 1) {
        catalog = moveMembership(catalog, shard.id(), busiest, node.id());
      }
    }
    return spreadLeaders(catalog);
  }

  /** The old node may be dead. */
  public static Catalog replaceNode(Catalog before, String old, NodeEntry node) {
    return vacate(enroll(before.changeNode(old, NodeEntry::asLeaving), node), old, node.id());
  }

  /** The node may be dead. */
  public static Catalog removeNode(Catalog before, String old) {
    Catalog catalog = before.changeNode(old, NodeEntry::asLeaving);
    RefusedChange.unless(
        catalog.nodes().stream().filter(node -> !node.leaving()).count() >= REPLICAS,
        "a cluster needs at least 3 nodes; replace this one, or add another first");
    return spreadLeaders(vacate(catalog, old, null));
  }

  public static Catalog addShard(Catalog catalog) {
    requireSettled(catalog);
    RefusedChange.unless(
        catalog.shards().size() < MAX_SHARDS, "a cluster has at most " + MAX_SHARDS + " shards");
    List<String> nodes =
        candidates(catalog)
            .limit(REPLICAS)
            .sorted(Comparator.comparingLong(node -> ledBy(catalog, node)))
            .toList();
    RefusedChange.unless(nodes.size() == REPLICAS, "a new shard needs 3 nodes that are up");
    int number = catalog.shards().stream().mapToInt(ShardEntry::number).max().orElseThrow() + 1;
    ShardEntry shard = newShard(number, nodes);
    return spreadLeaders(
        catalog
            .withShards(append(catalog.shards(), shard))
            .withWanted(Ring.adding(catalog.wanted(), shard.id())));
  }

  public static Catalog removeShard(Catalog catalog, int number) {
    ShardEntry shard =
        catalog.shards().stream()
            .filter(each -> each.number() == number)
            .findAny()
            .orElseThrow(() -> new RefusedChange("there is no shard " + number));
    if (shard.leaving()) {
      return catalog;
    }
    requireSettled(catalog);
    RefusedChange.unless(catalog.shards().size() > 1, "the last shard cannot be removed");
    return spreadLeaders(
        catalog
            .changeShard(shard.id(), ShardEntry::asLeaving)
            .withWanted(Ring.removing(catalog.wanted(), shard.id())));
  }

  private static void requireSettled(Catalog catalog) {
    RefusedChange.unless(catalog.isSettled(), "another change is under way; see its status");
  }

  /** The first node is the preferred one. */
  private static ShardEntry newShard(int number, List<String> nodes) {
    return new ShardEntry(
        Catalog.newId(), number, Memberships.founding(nodes), nodes.get(0), null, 0, false);
  }

  private static Catalog enroll(Catalog catalog, NodeEntry node) {
    for (NodeEntry other : catalog.nodes()) {
      RefusedChange.unless(!other.id().equals(node.id()), node.name() + " is a member already");
      RefusedChange.unless(
          other.leaving() || !other.name().equals(node.name()),
          "a member has the address " + node.name() + " already; replace it");
    }
    return catalog.withNodes(append(catalog.nodes(), node));
  }

  /** Gives a node's memberships to its successor, or without one, to the least busy nodes. */
  private static Catalog vacate(Catalog before, String old, @Nullable String successor) {
    Catalog catalog = before;
    Memberships voters = catalog.voters();
    if (voters.wantedNodes().contains(old)) {
      String to = successor == null ? leastBusyOutside(catalog, voters) : successor;
      catalog = catalog.withVoters(voters.moving(old, to));
    }
    for (ShardEntry shard : before.shards()) {
      if (shard.memberships().wantedNodes().contains(old)) {
        String to = successor == null ? leastBusyOutside(catalog, shard.memberships()) : successor;
        catalog = moveMembership(catalog, shard.id(), old, to);
      }
    }
    return catalog;
  }

  private static Catalog moveMembership(Catalog catalog, String shardId, String from, String to) {
    return catalog.changeShard(
        shardId,
        shard ->
            shard
                .withMemberships(shard.memberships().moving(from, to))
                .preferring(shard.preferred().equals(from) ? to : shard.preferred()));
  }

  /** Passes preferences on for as long as that evens out how many shards the nodes lead. */
  private static Catalog spreadLeaders(Catalog catalog) {
    for (ShardEntry shard : catalog.shards()) {
      for (String node : shard.memberships().wantedNodes()) {
        if (!shard.leaving() && ledBy(catalog, node) + 1 < ledBy(catalog, shard.preferred())) {
          return spreadLeaders(catalog.changeShard(shard.id(), each -> each.preferring(node)));
        }
      }
    }
    return catalog;
  }

  private static String leastBusyOutside(Catalog catalog, Memberships memberships) {
    return candidates(catalog)
        .filter(node -> !memberships.wantedNodes().contains(node))
        .findFirst()
        .orElseThrow(() -> new RefusedChange("no node that is up can take over its replicas"));
  }

  /** The nodes that may take a membership, the least busy first. */
  private static Stream<String> candidates(Catalog catalog) {
    return catalog.nodes().stream()
        .filter(node -> !node.leaving() && !node.down())
        .map(NodeEntry::id)
        .sorted(Comparator.comparingLong(node -> replicasOn(catalog, node)));
  }

  /** Among equals, the shard's leader counts as the least busy, so that it stays. */
  private static Comparator<String> byLoadIn(Catalog catalog, ShardEntry shard) {
    return Comparator.<String>comparingLong(node -> replicasOn(catalog, node))
        .thenComparing(node -> !node.equals(shard.preferred()));
  }

  private static long replicasOn(Catalog catalog, String node) {
    return staying(catalog)
        .filter(shard -> shard.memberships().wantedNodes().contains(node))
        .count();
  }

  private static long ledBy(Catalog catalog, String node) {
    return staying(catalog).filter(shard -> shard.preferred().equals(node)).count();
  }

  private static Stream<ShardEntry> staying(Catalog catalog) {
    return catalog.shards().stream().filter(shard -> !shard.leaving());
  }

  private static <T> List<T> append(List<T> list, T last) {
    return Stream.concat(list.stream(), Stream.of(last)).toList();
  }
}
