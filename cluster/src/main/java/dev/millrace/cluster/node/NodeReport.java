package dev.millrace.cluster.node;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.crossshard.CrossShard;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a node says of itself. During an upgrade it may say more than its reader knows.
 *
 * @param catalog its copy; null until it is made part of a cluster
 * @param dataLimitBytes the {@code maxmemory} that its replicas divide
 * @param diskRoomBytes what its disk has beyond the reserve; null from the first release
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record NodeReport(
    NodeEntry node,
    @Nullable Catalog catalog,
    long dataLimitBytes,
    @Nullable Long diskRoomBytes,
    List<ReplicaReport> replicas) {
  /**
   * One replica.
   *
   * @param serving whether it leads, and has been given its slots
   * @param offset how far its log reaches
   * @param usedBytes its data in the heap
   * @param spillableBytes about how much of that could move to disk; none if keys are evicted
   *     instead
   * @param diskBytes its data that has moved to disk
   * @param moveProblem why it last failed to move slots; empty if it did not
   * @param importing whether an import has closed it to clients
   */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record ReplicaReport(
      String shard,
      boolean serving,
      long offset,
      long keys,
      long usedBytes,
      long spillableBytes,
      long diskBytes,
      String moveProblem,
      boolean importing) {
    static ReplicaReport of(Replica replica, CrossShard crossShard) {
      Engine engine = replica.broker().unwrap(Engine.class);
      return engine.call(
          () ->
              new ReplicaReport(
                  replica.myShardId(),
                  replica.isServing(),
                  replica.offsetOf(replica.myId()),
                  engine.keyspace().database(0).size(),
                  engine.memory().usedBytes(),
                  engine.memory().evicts() ? 0 : engine.memory().spillableBytes(),
                  engine.keyspace().coldData().diskBytes(),
                  crossShard.moveProblem(replica.myShardId()),
                  engine.router().slots().isImporting()));
    }
  }

  public @Nullable ReplicaReport replica(String shardId) {
    return replicas.stream().filter(each -> each.shard().equals(shardId)).findAny().orElse(null);
  }
}
