package dev.millrace.cluster.bus;

import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The other nodes, as a {@link Bus} needs them. No method may wait. */
public interface Peers {
  Set<String> all();

  /** Those that have a replica of the shard. */
  Set<String> hosting(String shard);

  /** Hands the bytes to that node's {@link Bus#receive}. It ends in a bounded time. */
  CompletableFuture<?> send(String node, byte[] request);
}
