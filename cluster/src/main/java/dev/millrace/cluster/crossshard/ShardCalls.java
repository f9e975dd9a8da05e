package dev.millrace.cluster.crossshard;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.raft.RaftNode;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;

/** Calls the node that last reported leading a shard. Any thread may call. */
public final class ShardCalls {
  private final RaftNode node;
  private final CatalogStore store;

  ShardCalls(RaftNode node, CatalogStore store) {
    this.node = node;
    this.store = store;
  }

  /**
   * Answers the calls of this name. The handler gets the shard's id, and may wait. It must check
   * for itself that the replica leads.
   */
  public void handle(String name, BiFunction<String, byte[], byte[]> handler) {
    node.handle(
        name,
        bytes -> {
          EffectReader in = new EffectReader(bytes, bytes.length);
          return CompletableFuture.completedFuture(
              handler.apply(Bytes.text(in.getBytes()), in.getBytes()));
        });
  }

  /** Sends a request once. */
  public CompletableFuture<byte[]> call(
      String shardId, String name, byte[] request, Duration timeout) {
    Catalog catalog = store.current();
    ShardEntry shard = catalog.shard(shardId);
    NodeEntry leader =
        shard == null || shard.leader() == null ? null : catalog.node(shard.leader());
    if (leader == null) {
      return CompletableFuture.failedFuture(new IOException("it has no leader"));
    }
    return node.dataCalls().call(leader.busAddress(), name, addressed(shardId, request), timeout);
  }

  /** A request as the node that hosts the shard must get it. */
  public static byte[] addressed(String shardId, byte[] request) {
    return new EffectWriter().putBytes(Bytes.of(shardId)).putBytes(request).toBytes();
  }
}
