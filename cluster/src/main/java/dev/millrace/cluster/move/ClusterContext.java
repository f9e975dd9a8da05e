package dev.millrace.cluster.move;

import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The rest of the cluster, as one replica's {@link SlotMover} needs it. Any method may throw. */
public interface ClusterContext {
  /** From this node's copy of the catalog, without waiting. */
  SlotPlan knownPlan();

  /** Brings that copy up to date first. */
  SlotPlan currentPlan();

  /** Lists slots for this shard, asking for them anew after each reading of the catalog. */
  void claim(Supplier<BitSet> served);

  /** Brings what all shards share up to this node's copy of the catalog. */
  void reviewSharedState();

  /** Hands the bytes to {@link SlotMover#receive} on the leader of a shard, once. */
  CompletableFuture<?> send(String shard, byte[] request, Duration timeout);
}
