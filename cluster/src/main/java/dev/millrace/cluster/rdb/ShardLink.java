package dev.millrace.cluster.rdb;

import dev.millrace.cluster.admin.ClusterConnection;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Calls whichever node leads one shard, through failovers. One thread at a time may call. */
final class ShardLink {
  final ShardEntry shard;
  private final ClusterConnection cluster;
  private @Nullable NodeEntry leader;

  ShardLink(ClusterConnection cluster, ShardEntry shard) {
    this.cluster = cluster;
    this.shard = shard;
  }

  /** The request may arrive more than once. */
  byte[] call(String name, byte[] request) throws IOException {
    return retrying(() -> callOnce(name, request));
  }

  /** Repeats several calls together, as {@link Retries} does. A failure names the shard. */
  <T> T retrying(Retries.Work<T> calls) throws IOException {
    try {
      return Retries.call(calls);
    } catch (NodeClient.RefusedException e) {
      throw new RefusedChange("shard " + shard.number() + " refuses: " + e.getMessage());
    }
  }

  byte[] callOnce(String name, byte[] request) throws IOException {
    NodeEntry node = leader == null ? ClusterConnection.leaderOf(shard, cluster.survey()) : leader;
    // After a failure the leader is looked for again.
    leader = null;
    byte[] answer = ClusterConnection.await(cluster.call(node, shard, name, request));
    leader = node;
    return answer;
  }
}
