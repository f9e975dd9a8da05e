package dev.millrace.cluster.admin;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.move.SlotPlan;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.node.NodeReport.ReplicaReport;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Checks that the data will fit the shards' memory and the nodes' disks while a change is carried
 * out. Only what cannot move to disk must fit the memory. A shard that is pushed past its limit
 * evicts keys or refuses producers. Further past it, it even refuses the workers that could drain
 * it.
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
    requireMemory(before, after);
    after.nodes().forEach(node -> requireDisk(node, before, after));
    return after;
  }

  private void requireMemory(Catalog before, Catalog after) {
    Map<String, Integer> partsBefore = before.heapParts();
    Map<String, Integer> partsAfter = after.heapParts();
    SlotPlan earlier = SlotPlan.of(before);
    SlotPlan plan = SlotPlan.of(after);
    for (ShardEntry shard : after.shards()) {
      int parts = requireNonNull(partsAfter.get(shard.id()));
      long arrivingBytes = arrivingBytes(plan, shard, CapacityCheck::heapOnlyBytes);
      boolean worse =
          parts > partsBefore.getOrDefault(shard.id(), 0)
              || arrivingBytes > arrivingBytes(earlier, shard, CapacityCheck::heapOnlyBytes);
      // Slots that are to leave still count, because the limit shrinks before they go, and all the
      // data may be in a key that stays.
      long neededBytes = bytesOf(shard.id(), CapacityCheck::heapOnlyBytes) + arrivingBytes;
      long limitBytes = leastNodeLimitBytes(shard) / parts;
      if (worse && neededBytes > limitBytes) {
        throw new RefusedChange(
            String.format(
                Locale.ROOT,
                "shard %d would hold about %.1f MB that cannot move to disk,"
                    + " with a maxmemory of %.1f MB;"
                    + " drain or delete data, add or replace a node, or give --force",
                shard.number(),
                neededBytes / MEGABYTE,
                limitBytes / MEGABYTE));
      }
    }
  }

  private void requireDisk(NodeEntry node, Catalog before, Catalog after) {
    NodeReport report = reports.get(node.id());
    if (report == null || report.diskRoomBytes() == null) {
      return;
    }
    long roomBytes = Math.max(0, report.diskRoomBytes());
    long neededBytes = comingBytes(report, after);
    if (neededBytes > comingBytes(report, before) && neededBytes > roomBytes) {
      throw new RefusedChange(
          String.format(
              Locale.ROOT,
              "node %s would get about %.1f MB more, and its disk has room for %.1f MB;"
                  + " drain or delete data, add disk space or a node, or give --force",
              node.name(),
              neededBytes / MEGABYTE,
              roomBytes / MEGABYTE));
    }
  }

  /**
   * The data that has yet to come to a node, in replicas and in slots. What leaves does not count,
   * because it is deleted only after it has been copied.
   */
  private long comingBytes(NodeReport report, Catalog catalog) {
    SlotPlan plan = SlotPlan.of(catalog);
    return catalog.shards().stream()
        .filter(shard -> shard.memberships().wantedNodes().contains(report.node().id()))
        .mapToLong(
            shard ->
                arrivingBytes(plan, shard, CapacityCheck::allBytes)
                    + (report.replica(shard.id()) == null
                        ? bytesOf(shard.id(), CapacityCheck::allBytes)
                        : 0))
        .sum();
  }

  private static long heapOnlyBytes(ReplicaReport replica) {
    return Math.max(0, replica.usedBytes() - replica.spillableBytes());
  }

  private static long allBytes(ReplicaReport replica) {
    return replica.usedBytes() + replica.diskBytes();
  }

  /**
   * Estimates the data that will come to a shard, as if each source's were spread evenly over its
   * slots.
   */
  private long arrivingBytes(SlotPlan plan, ShardEntry shard, ToLongFunction<ReplicaReport> size) {
    return plan.listed().entrySet().stream()
        .filter(source -> !plan.due(source.getKey(), shard.id()).isEmpty())
        .mapToLong(
            source ->
                bytesOf(source.getKey(), size)
                    * plan.due(source.getKey(), shard.id()).cardinality()
                    / source.getValue().cardinality())
        .sum();
  }

  private long bytesOf(String shardId, ToLongFunction<ReplicaReport> size) {
    return reports.values().stream()
        .flatMap(report -> Stream.ofNullable(report.replica(shardId)))
        .mapToLong(size)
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
