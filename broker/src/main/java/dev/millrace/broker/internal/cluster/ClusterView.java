package dev.millrace.broker.internal.cluster;

/** A replica's window on its cluster. The engine is held, so no method may wait. */
public interface ClusterView {
  Topology topology();

  /** The id of this replica in the topology. */
  String myId();

  String myShardId();

  /** Whether this replica leads its shard, and has applied all that earlier leaders committed. */
  boolean leads();

  /** How far a member of the shard is known to have committed the log, or zero. */
  long offsetOf(String memberId);
}
