package dev.millrace.cluster.move;

import dev.millrace.cluster.catalog.Catalog;
import java.util.BitSet;
import java.util.Map;

/**
 * What the catalog says of the slots. Both maps are by shard id, and no set may be changed.
 *
 * @param listed where clients are sent, for every shard there is
 * @param wanted where the slots should be
 */
public record SlotPlan(Map<String, BitSet> listed, Map<String, BitSet> wanted) {
  public static SlotPlan of(Catalog catalog) {
    Map<String, BitSet> listed = catalog.owners().byShard();
    catalog.shards().forEach(shard -> listed.putIfAbsent(shard.id(), new BitSet()));
    return new SlotPlan(listed, catalog.wanted().byShard());
  }

  /** The slots that are listed for one shard and wanted in another. */
  public BitSet due(String from, String to) {
    BitSet slots = new BitSet();
    if (!from.equals(to)) {
      slots.or(listed.getOrDefault(from, new BitSet()));
      slots.and(wanted.getOrDefault(to, new BitSet()));
    }
    return slots;
  }
}
