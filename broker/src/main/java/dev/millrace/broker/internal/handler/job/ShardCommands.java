package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.Router;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.PartitionRules;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Creating a sharded queue, and finding its partitions. */
final class ShardCommands {
  private ShardCommands() {}

  static void declare(CommandTable.Family family, @Nullable Router router) {
    family
        .add("QUEUE.SHARD", 3, call -> shard(call, router))
        .syntax("queue:key partitions:int")
        .summary("Creates a sharded queue, and gives the keys of its partitions.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.READ_UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add("QUEUE.PARTITIONS", 2, ShardCommands::partitions)
        .syntax("queue:key")
        .summary("Gives the keys of a sharded queue's partitions.")
        .flags(READONLY)
        .key(KeyUse.INSPECT);
  }

  private static void shard(Call call, @Nullable Router router) {
    byte[] name = call.arg(1);
    int count = new Args(call, 2).integer("the count of partitions", 1, PartitionRules.MAX_COUNT);
    JobQueue queue = call.db().lookup(name, JobQueue.TYPE);
    if (queue == null) {
      if (name.length == 0
          || name.length > PartitionRules.MAX_NAME_BYTES
          || Bytes.text(name).contains("{")) {
        throw new ErrorReply(
            "ERR a sharded queue's name has 1 to "
                + PartitionRules.MAX_NAME_BYTES
                + " bytes, and no hash tag or other '{'");
      }
      List<byte[]> keys = PartitionRules.deal(name, count, slotsOfShards(router));
      queue = call.db().writeOrCreate(name, JobQueue.TYPE);
      queue.shard(keys);
    } else if (queue.partitions().size() != count) {
      throw new ErrorReply(
          "ERR the queue '"
              + Bytes.excerpt(name)
              + (queue.isSharded()
                  ? "' has " + queue.partitions().size() + " partitions, not " + count
                  : "' exists, and is not sharded"));
    }
    call.reply().bulks(queue.partitions());
  }

  private static void partitions(Call call) {
    JobQueue queue = call.db().read(call.arg(1), JobQueue.TYPE);
    call.reply().bulks(queue == null ? List.of() : queue.partitions());
  }

  @SuppressWarnings("ReferenceEquality") // Comparing shards would compare all their slots.
  private static List<IntPredicate> slotsOfShards(@Nullable Router router) {
    ClusterView view = router == null ? null : router.view();
    if (view == null) {
      return List.of(slot -> true);
    }
    Topology topology = view.topology();
    List<IntPredicate> shards =
        topology.shards().stream()
            .filter(shard -> shard.slotCount() > 0)
            .<IntPredicate>map(shard -> slot -> topology.owner(slot) == shard)
            .toList();
    if (shards.isEmpty()) {
      throw new ErrorReply("CLUSTERDOWN The cluster's slots are not known yet");
    }
    return shards;
  }
}
