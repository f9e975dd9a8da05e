package dev.millrace.cluster.node;

/** Follows the replicas that a node hosts. One thread at a time calls it. */
public interface ReplicaListener {
  /** The replica is open, and about to serve clients. */
  void started(Replica replica);

  /** The replica is about to close. */
  void stopping(Replica replica);
}
