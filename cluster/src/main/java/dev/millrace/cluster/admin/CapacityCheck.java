package dev.millrace.cluster.admin;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.move.SlotPlan;
import dev.millrace.cluster.node.NodeReport;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Checks that the data will fit the shards' memory while a change is carried out. A shard that is
 * pushed past its limit evicts keys or refuses producers. Further past it, it even refuses the
 * workers that could drain it.
 *
 * @param reports of the members that answer, by id
 */
record CapacityCheck(Map<String, NodeReport> reports) {
  private static final double MEGABYTE = 1 << 20;

  /** Fails if the size of a shard is unknown. */
  void requireReports(Catalog catalog) throws IOException {
    for (ShardEntry shard : catalog.shards()) {
      if (reports.values().stream().allMatch(report -> report.replica(shard.id()) == null)) {
        throw new IOException(
            "no replica of shard %d has told its size; try again, or give --force"
                .formatted(shard.number()));
      }
    }
  }

  /**
   * Returns the catalog after the change. A shard may be full already, as long as the change makes
   * that no worse: growing is how a full cluster gets room.
   *
   * @throws RefusedChange if the data would not fit
   */
  Catalog checked(Catalog before, Catalog after) {
    Map<String, Integer> partsBefore = before.heapParts();
    Map<String, Integer> partsAfter = after.heapParts();
    SlotPlan earlier = SlotPlan.of(before);
    SlotPlan plan = SlotPlan.of(after);
    for (ShardEntry shard : after.shards()) {
      int parts = requireNonNull(partsAfter.get(shard.id()));
      long arrivingBytes = arrivingBytes(plan, shard);
      boolean worse =
          parts > partsBefore.getOrDefault(shard.id(), 0)
              || arrivingBytes > arrivingBytes(earlier, shard);
      // Slots that are to leave still count, because the limit shrinks before they go, and all the
      // data may be in a key that stays.
      long neededBytes = usedBytes(shard.id()) + arrivingBytes;
      long limitBytes = leastNodeLimitBytes(shard) / parts;
      if (worse && neededBytes > limitBytes) {
        throw new RefusedChange(
            String.format(
                Locale.ROOT,
                "shard %d would hold about %.1f MB with a maxmemory of %.1f MB;"
                    + " drain or delete data, add or replace a node, or give --force",
                shard.number(),
                neededBytes / MEGABYTE,
                limitBytes / MEGABYTE));
      }
    }
    return after;
  }

  /**
   * Estimates the data that will come to a shard, as if each source's were spread evenly over its
   * slots.
   */
  private long arrivingBytes(SlotPlan plan, ShardEntry shard) {
    return plan.listed().entrySet().stream()
        .filter(source -> !plan.due(source.getKey(), shard.id()).isEmpty())
        .mapToLong(
            source ->
                usedBytes(source.getKey())
                    * plan.due(source.getKey(), shard.id()).cardinality()
                    / source.getValue().cardinality())
        .sum();
  }

  private long usedBytes(String shardId) {
    return reports.values().stream()
        .flatMap(report -> Stream.ofNullable(report.replica(shardId)))
        .mapToLong(NodeReport.ReplicaReport::usedBytes)
        .max()
        .orElse(0);
  }

  private long leastNodeLimitBytes(ShardEntry shard) {
    return shard.memberships().wantedNodes().stream()
        .flatMap(node -> Stream.ofNullable(reports.get(node)))
        .mapToLong(NodeReport::dataLimitBytes)
        .min()
        .orElse(Long.MAX_VALUE);
  }
}
