package dev.millrace.cluster.move;

import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The rest of the cluster, as one replica's {@link SlotMover} needs it. Any method may throw. */
public interface ClusterContext {
  /** The plan from this node's copy of the catalog, without waiting. */
  SlotPlan knownPlan();

  /** The plan from the latest catalog, for which it asks the voters. */
  SlotPlan currentPlan();

  /**
   * Lists slots in the catalog as this shard's. The supplier is asked anew after each reading of
   * the catalog.
   */
  void claim(Supplier<BitSet> served);

  /** Updates this shard's expiry routes from this node's copy of the catalog. */
  void reviewSharedState();

  /** Hands the bytes to {@link SlotMover#receive} on the leader of a shard, once. */
  CompletableFuture<?> send(String shard, byte[] request, Duration timeout);
}
