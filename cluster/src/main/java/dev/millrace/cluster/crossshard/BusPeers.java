package dev.millrace.cluster.crossshard;

import static java.util.stream.Collectors.toSet;

import dev.millrace.cluster.bus.Peers;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The other nodes in the catalog. */
record BusPeers(String self, CatalogStore store, NodeClient client) implements Peers {
  static final String CALL = "bus";

  /** Publishers may be held back this long by a node that has just gone silent. */
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  @Override
  public Set<String> all() {
    return store.current().nodes().stream()
        .map(NodeEntry::id)
        .filter(id -> !id.equals(self))
        .collect(toSet());
  }

  @Override
  public Set<String> hosting(String shardId) {
    ShardEntry shard = store.current().shard(shardId);
    return all().stream()
        .filter(id -> shard != null && shard.memberships().on(id) != null)
        .collect(toSet());
  }

  @Override
  public CompletableFuture<?> send(String nodeId, byte[] request) {
    NodeEntry node = store.current().node(nodeId);
    return node == null
        ? CompletableFuture.failedFuture(new IOException("the node has left"))
        : client.call(node.busAddress(), CALL, request, TIMEOUT);
  }
}
