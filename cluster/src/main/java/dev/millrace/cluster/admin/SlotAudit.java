package dev.millrace.cluster.admin;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.catalog.SlotMap;
import dev.millrace.cluster.move.SlotRepair;
import dev.millrace.cluster.move.SlotRepair.Holdings;
import dev.millrace.cluster.node.NodeReport;
import java.io.IOException;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Sees to it after a recovery that one shard has each slot, and that the catalog names it. */
final class SlotAudit {
  private final ClusterConnection cluster;
  private final Consumer<String> notes;
  private final BitSet reported = new BitSet();
  private String lastSeen = "";

  SlotAudit(ClusterConnection cluster, Consumer<String> notes) {
    this.cluster = cluster;
    this.notes = notes;
  }

  /** Takes the next step, and says whether all is in order. */
  boolean step() throws IOException {
    Map<String, NodeReport> reports = cluster.survey();
    Catalog catalog = cluster.catalog();
    Map<ShardEntry, Holdings> holdings = new LinkedHashMap<>();
    for (ShardEntry shard : catalog.shards()) {
      holdings.put(shard, ask(shard, reports, Bytes.EMPTY));
    }
    // The shards are asked one after another, so only two looks that agree show one moment.
    String seen = Bytes.text(Json.write(List.of(catalog.owners(), holdings.values())));
    boolean steady = seen.equals(lastSeen);
    lastSeen = seen;
    if (!steady || holdings.values().stream().anyMatch(Holdings::deciding)) {
      return false;
    }
    SlotMap owners = ownersOf(catalog, holdings);
    boolean inOrder = owners.equals(catalog.owners());
    if (!inOrder) {
      cluster.update(
          latest -> latest.owners().equals(catalog.owners()) ? latest.withOwners(owners) : latest);
    }
    for (Map.Entry<ShardEntry, Holdings> each : holdings.entrySet()) {
      BitSet wanted = owners.slotsOf(each.getKey().id());
      Holdings told = each.getValue();
      if (!wanted.equals(BitSet.valueOf(told.held())) || told.incoming().length > 0) {
        inOrder = false;
        noteEmptySlots(each.getKey(), wanted, told);
        ask(each.getKey(), reports, Json.write(new SlotRepair.Order(told, wanted.toByteArray())));
      }
    }
    return inOrder;
  }

  /** A slot stays with the shard that the catalog names, unless only another shard has its keys. */
  private static SlotMap ownersOf(Catalog catalog, Map<ShardEntry, Holdings> holdings) {
    SlotMap owners = catalog.owners();
    BitSet asListed = new BitSet();
    holdings.forEach(
        (shard, told) -> {
          BitSet held = BitSet.valueOf(told.held());
          held.and(catalog.owners().slotsOf(shard.id()));
          asListed.or(held);
        });
    for (Map.Entry<ShardEntry, Holdings> each : holdings.entrySet()) {
      BitSet held = BitSet.valueOf(each.getValue().held());
      held.andNot(asListed);
      owners = owners.with(held, each.getKey().id());
    }
    return owners;
  }

  private void noteEmptySlots(ShardEntry shard, BitSet wanted, Holdings told) {
    BitSet empty = (BitSet) wanted.clone();
    empty.andNot(BitSet.valueOf(told.held()));
    empty.andNot(reported);
    reported.or(empty);
    if (!empty.isEmpty()) {
      notes.accept(
          "The keys of %d slots are lost: they had moved to shard %d, whose survivor lacks them."
              .formatted(empty.cardinality(), shard.number()));
    }
  }

  private Holdings ask(ShardEntry shard, Map<String, NodeReport> reports, byte[] request)
      throws IOException {
    NodeEntry leader = ClusterConnection.leaderOf(shard, reports);
    return Json.read(
        ClusterConnection.await(cluster.call(leader, shard, SlotRepair.CALL, request)),
        Holdings.class);
  }
}
