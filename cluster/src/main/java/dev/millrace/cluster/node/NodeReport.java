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
 */
@JsonIgnoreProperties(ignoreUnknown = true)
public record NodeReport(
    NodeEntry node, @Nullable Catalog catalog, long dataLimitBytes, List<ReplicaReport> replicas) {
  /**
   * One replica.
   *
   * @param serving whether it leads, and has been given its slots
   * @param offset how far its log reaches
   * @param moveProblem why it last failed to move slots; empty if it did not
   */
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record ReplicaReport(
      String shard, boolean serving, long offset, long keys, long usedBytes, String moveProblem) {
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
                  crossShard.moveProblem(replica.myShardId())));
    }
  }

  public @Nullable ReplicaReport replica(String shardId) {
    return replicas.stream().filter(each -> each.shard().equals(shardId)).findAny().orElse(null);
  }
}
