package dev.millrace.cluster.rdb;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.LinkedQueues;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.keyspace.KeyRecorder;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.transfer.ImportCalls.Inspection;
import java.util.Collection;
import java.util.List;

/** Looks at each key of a file before anything is changed, for what the cluster could not hold. */
final class ImportCheck implements SourceFile.KeyVisitor {
  /** A key takes at least this much heap beside its name, even when its value is on disk. */
  private static final int KEY_BYTES = 24;

  private final SourceFile file;
  private final KeyRecorder recorder = new KeyRecorder(new EffectWriter());
  private final long maxRecordBytes;
  private final long[] storedBytes = new long[HashSlot.COUNT];
  private final long[] heapOnlyBytes = new long[HashSlot.COUNT];

  ImportCheck(SourceFile file, List<Inspection> shards) {
    this.file = file;
    maxRecordBytes = shards.stream().mapToLong(Inspection::maxRecordBytes).min().orElseThrow();
  }

  @Override
  public void visit(byte[] key, Value value, long deadlineMillis) {
    int slot = HashSlot.of(key);
    if (value instanceof JobQueue queue) {
      requireLocalFlows(key, queue);
    }
    heapOnlyBytes[slot] +=
        KEY_BYTES
            + key.length
            + (value.canSpillWhole() ? 0 : value.heapBytes() - value.spillableBytes());
    RecordConsumer measure =
        (record, length) -> {
          if (length > maxRecordBytes) {
            throw file.refusal(
                "the key '%s' has an element of %s, and a shard takes at most %s; give the nodes more heap"
                    .formatted(
                        Bytes.excerpt(key),
                        Meter.megabytes(length),
                        Meter.megabytes(maxRecordBytes)));
          }
          storedBytes[slot] += length;
        };
    recorder.write(0, key, value, deadlineMillis, measure);
    recorder.flush(measure);
  }

  /** The estimates are low, so data that passes may still not fit. */
  void requireRoom(Catalog catalog, List<Inspection> shards, Collection<NodeReport> nodes) {
    for (int index = 0; index < shards.size(); index++) {
      ShardEntry shard = catalog.shards().get(index);
      Inspection found = shards.get(index);
      long neededBytes = sum(found.spills() ? heapOnlyBytes : storedBytes, catalog, shard);
      RefusedChange.unless(
          neededBytes <= found.heapRoomBytes(),
          "shard %d would get at least %s that cannot move to disk, and its maxmemory has room for %s; give the nodes more heap, add nodes and shards, or give --force"
              .formatted(
                  shard.number(),
                  Meter.megabytes(neededBytes),
                  Meter.megabytes(found.heapRoomBytes())));
    }
    for (NodeReport node : nodes) {
      long neededBytes =
          catalog.shards().stream()
              .filter(shard -> shard.memberships().on(node.node().id()) != null)
              .mapToLong(shard -> sum(storedBytes, catalog, shard))
              .sum();
      long roomBytes = Math.max(0, requireNonNullElse(node.diskRoomBytes(), Long.MAX_VALUE));
      RefusedChange.unless(
          neededBytes <= roomBytes,
          "node %s would get about %s, and its disk has room for %s; add disk space or nodes, or give --force"
              .formatted(
                  node.node().name(), Meter.megabytes(neededBytes), Meter.megabytes(roomBytes)));
    }
  }

  /** A child reports to its parent in one step, so both must be in one slot. */
  private void requireLocalFlows(byte[] key, JobQueue queue) {
    for (String other : LinkedQueues.queuesAwaitedBy(queue)) {
      if (HashSlot.of(Bytes.of(other)) != HashSlot.of(key)) {
        throw file.refusal(
            "a job in the queue '%s' waits for a child in '%s', and in a cluster the queues of a flow must share a {hash tag}. Let such flows finish or remove them, and export again"
                .formatted(Bytes.excerpt(key), Bytes.excerpt(Bytes.of(other))));
      }
    }
  }

  private static long sum(long[] bySlot, Catalog catalog, ShardEntry shard) {
    return catalog.owners().slotsOf(shard.id()).stream().mapToLong(slot -> bySlot[slot]).sum();
  }
}
