package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.cluster.rpc.Peer;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of what a cluster agrees on. It is immutable. Its JSON is stored and sent between
 * nodes, so the names there must not change.
 *
 * @param id tells clusters apart, and names the voters' group
 * @param voters the Raft group that stores the catalog
 * @param owners the shard that last claimed each slot, which is where clients are sent
 * @param wanted where the slots are to be; a slot is moving while the two maps differ on it
 * @param overrides null until there are any, since the first release refuses a name that it lacks
 * @param lost the ids of the nodes that a {@link Recovery} has given up; likewise null until then
 */
public record Catalog(
    String id,
    long version,
    List<NodeEntry> nodes,
    @JsonProperty("keepers") Memberships voters,
    List<ShardEntry> shards,
    SlotMap owners,
    SlotMap wanted,
    Routes routes,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Overrides overrides,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<String> lost) {
  static final long FIRST_VERSION = 1;
  private static final int ID_BYTES = 20;

  /** Forty random hex digits. */
  public static String newId() {
    byte[] id = new byte[ID_BYTES];
    new SecureRandom().nextBytes(id);
    return HexFormat.of().formatHex(id);
  }

  public @Nullable NodeEntry node(String nodeId) {
    return nodes.stream().filter(node -> node.id().equals(nodeId)).findAny().orElse(null);
  }

  public @Nullable ShardEntry shard(String shardId) {
    return shards.stream().filter(shard -> shard.id().equals(shardId)).findAny().orElse(null);
  }

  public boolean isUp(String nodeId) {
    NodeEntry node = node(nodeId);
    return node != null && !node.down();
  }

  /** How Raft knows those of these nodes that are members. */
  public List<Peer> peers(List<String> nodeIds) {
    return nodes.stream()
        .filter(node -> nodeIds.contains(node.id()))
        .map(node -> new Peer(node.id(), node.busAddress()))
        .toList();
  }

  /** The memberships of a shard, or of the catalog's own group. A shard that has gone has none. */
  public Memberships membershipsOf(String group) {
    ShardEntry shard = shard(group);
    if (shard != null) {
      return shard.memberships();
    }
    return group.equals(id) ? voters : new Memberships(List.of());
  }

  /**
   * The leaving nodes of a group whose address a new node has taken. They must be out before it
   * takes part, or Raft would count its answers twice.
   */
  public List<String> shadowed(String group) {
    Memberships memberships = membershipsOf(group);
    List<Peer> staying = peers(memberships.wantedNodes());
    return peers(memberships.all().stream().map(Membership::node).toList()).stream()
        .filter(peer -> !staying.contains(peer))
        .filter(peer -> staying.stream().anyMatch(other -> other.address().equals(peer.address())))
        .map(Peer::id)
        .toList();
  }

  public Catalog withMemberships(String group, Memberships memberships) {
    return group.equals(id)
        ? withVoters(memberships)
        : changeShard(group, shard -> shard.withMemberships(memberships));
  }

  /** The id of the catalog's own group, then those of the shards. */
  public List<String> groupIds() {
    return Stream.concat(Stream.of(id), shards.stream().map(ShardEntry::id)).toList();
  }

  /** The voters, then each shard's memberships. */
  public List<Memberships> groups() {
    return Stream.concat(Stream.of(voters), shards.stream().map(ShardEntry::memberships)).toList();
  }

  /**
   * By the id of each shard, how many replicas the most crowded of its nodes hosts. A follower must
   * store whatever its leader accepts, so that node decides the shard's part of the heap.
   */
  public Map<String, Integer> heapParts() {
    Map<String, Integer> hosted = new HashMap<>();
    for (ShardEntry shard : shards) {
      shard
          .memberships()
          .all()
          .forEach(membership -> hosted.merge(membership.node(), 1, Integer::sum));
    }
    Map<String, Integer> parts = new HashMap<>();
    for (ShardEntry shard : shards) {
      for (Membership membership : shard.memberships().all()) {
        parts.merge(shard.id(), hosted.getOrDefault(membership.node(), 1), Math::max);
      }
    }
    return parts;
  }

  /** Whether some slot's shard has yet to report its first leader. */
  public boolean isFounding() {
    return shards.stream()
        .anyMatch(shard -> shard.leader() == null && !owners.slotsOf(shard.id()).isEmpty());
  }

  /** Whether every change that an operator asked for is complete. */
  public boolean isSettled() {
    return owners.equals(wanted)
        && groups().stream().noneMatch(Memberships::isChanging)
        && nodes.stream().noneMatch(NodeEntry::leaving)
        && shards.stream().noneMatch(ShardEntry::leaving);
  }

  /**
   * Without the leaving shards that have no slot, and the leaving nodes that have no membership.
   */
  public Catalog tidied() {
    Catalog rest =
        withShards(
            shards.stream()
                .filter(shard -> !shard.leaving() || !owners.slotsOf(shard.id()).isEmpty())
                .toList());
    Predicate<NodeEntry> hasMembership =
        node -> rest.groups().stream().anyMatch(memberships -> memberships.on(node.id()) != null);
    return rest.withNodes(
        nodes.stream().filter(node -> !node.leaving() || hasMembership.test(node)).toList());
  }

  /** Changes nothing if there is no such node. */
  public Catalog changeNode(String nodeId, UnaryOperator<NodeEntry> change) {
    return withNodes(
        nodes.stream().map(node -> node.id().equals(nodeId) ? change.apply(node) : node).toList());
  }

  /** Changes nothing if there is no such shard. */
  public Catalog changeShard(String shardId, UnaryOperator<ShardEntry> change) {
    return withShards(
        shards.stream()
            .map(shard -> shard.id().equals(shardId) ? change.apply(shard) : shard)
            .toList());
  }

  public Catalog withOwners(SlotMap owners) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  public Catalog withRoutes(Routes routes) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  public Overrides overridesOrNone() {
    return overrides == null ? Overrides.NONE : overrides;
  }

  public Catalog withOverrides(Overrides changed) {
    return changed.equals(overridesOrNone())
        ? this
        : new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, changed, lost);
  }

  public Catalog withVoters(Memberships voters) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  /** As the version that follows this one's. */
  public Catalog next() {
    return withVersion(version + 1);
  }

  public List<String> lostNodes() {
    return lost == null ? List.of() : lost;
  }

  /** Whether some group has fewer members than it should, as it has after a {@link Recovery}. */
  public boolean lacksReplicas() {
    return groups().stream()
        .anyMatch(memberships -> memberships.wantedNodes().size() < CatalogChanges.REPLICAS);
  }

  Catalog withLost(List<String> lost) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  Catalog withVersion(long version) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  Catalog withNodes(List<NodeEntry> nodes) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  Catalog withShards(List<ShardEntry> shards) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }

  Catalog withWanted(SlotMap wanted) {
    return new Catalog(id, version, nodes, voters, shards, owners, wanted, routes, overrides, lost);
  }
}
