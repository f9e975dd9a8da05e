package dev.millrace.server.cluster.catalog;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One version of what a cluster agrees on. It is immutable.
 *
 * @param id tells clusters apart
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
    SlotMap wanted) {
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

  /** The keepers, then each shard's seats. */
  public List<Seats> groups() {
    return Stream.concat(Stream.of(keepers), shards.stream().map(ShardEntry::seats)).toList();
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
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted);
  }

  public Catalog withKeepers(Seats keepers) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted);
  }

  /** As the version that follows this one's. */
  public Catalog next() {
    return new Catalog(id, version + 1, nodes, keepers, shards, owners, wanted);
  }

  Catalog withNodes(List<NodeEntry> nodes) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted);
  }

  Catalog withShards(List<ShardEntry> shards) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted);
  }

  Catalog withWanted(SlotMap wanted) {
    return new Catalog(id, version, nodes, keepers, shards, owners, wanted);
  }
}
