package dev.millrace.cluster.catalog;

import dev.millrace.cluster.raft.Peer;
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
 * One version of what a cluster agrees on. It is immutable.
 *
 * @param id tells clusters apart, and names the keepers' group
 * @param keepers the Raft group that stores the catalog
 * @param owners the shard that last claimed each slot, which is where clients are sent
 * @param wanted where the slots are to be; a slot is moving while the two maps differ on it
 */
public record Catalog(
    String id,
    long version,
    List<NodeEntry> nodes,
    Seats keepers,
    List<ShardEntry> shards,
    SlotMap owners,
    SlotMap wanted,
    Routes routes) {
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

  /** The seats of a shard, or of the catalog's own group. A shard that has gone has none. */
  public Seats seatsOf(String group) {
    ShardEntry shard = shard(group);
    if (shard != null) {
      return shard.seats();
    }
    return group.equals(id) ? keepers : new Seats(List.of());
  }

  /**
   * The leaving nodes of a group whose address a new node has taken. They must be out before it
   * takes part, or Raft would count its answers twice.
   */
  public List<String> shadowed(String group) {
    Seats seats = seatsOf(group);
    List<Peer> staying = peers(seats.wantedNodes());
    return peers(seats.all().stream().map(Seat::node).toList()).stream()
        .filter(peer -> !staying.contains(peer))
        .filter(peer -> staying.stream().anyMatch(other -> other.address().equals(peer.address())))
        .map(Peer::id)
        .toList();
  }

  public Catalog withSeats(String group, Seats seats) {
    return group.equals(id)
        ? withKeepers(seats)
        : changeShard(group, shard -> shard.withSeats(seats));
  }

  /** The keepers, then each shard's seats. */
  public List<Seats> groups() {
    return Stream.concat(Stream.of(keepers), shards.stream().map(ShardEntry::seats)).toList();
  }

  /**
   * By the id of each shard, how many replicas the most crowded of its nodes hosts. A follower must
   * store whatever its leader accepts, so that node decides the shard's part of the heap.
   */
  public Map<String, Integer> heapParts() {
    Map<String, Integer> hosted = new HashMap<>();
    for (ShardEntry shard : shards) {
      shard.seats().all().forEach(seat -> hosted.merge(seat.node(), 1, Integer::sum));
    }
    Map<String, Integer> parts = new HashMap<>();
    for (ShardEntry shard : shards) {
      for (Seat seat : shard.seats().all()) {
        parts.merge(shard.id(), hosted.getOrDefault(seat.node(), 1), Math::max);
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
        && groups().stream().noneMatch(Seats::isChanging)
        && nodes.stream().noneMatch(NodeEntry::leaving)
        && shards.stream().noneMatch(ShardEntry::leaving);
  }

  /** Without the leaving shards that have no slot, and the leaving nodes that have no seat. */
  public Catalog tidied() {
    Catalog rest =
        withShards(
            shards.stream()
                .filter(shard -> !shard.leaving() || !owners.slotsOf(shard.id()).isEmpty())
                .toList());
    Predicate<NodeEntry> seated =
        node -> rest.groups().stream().anyMatch(seats -> seats.on(node.id()) != null);
    return rest.withNodes(
        nodes.stream().filter(node -> !node.leaving() || seated.test(node)).toList());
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
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }

  public Catalog withRoutes(Routes routes) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }

  public Catalog withKeepers(Seats keepers) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }

  /** As the version that follows this one's. */
  public Catalog next() {
    return new Catalog(id, version + 1, nodes, keepers, shards, owners, wanted, routes);
  }

  Catalog withNodes(List<NodeEntry> nodes) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }

  Catalog withShards(List<ShardEntry> shards) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }

  Catalog withWanted(SlotMap wanted) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted, routes);
  }
}
