package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Broker;
import java.util.List;

/** A cluster node as its dashboard sees it. Any thread may call. */
public interface NodeView {
  /**
   * One of the node's replicas.
   *
   * @param shard the number that operators know its shard by
   * @param led whether the shard is believed to have a leader
   * @param lagEntries on a leader, how far its slowest follower is behind
   */
  record Replica(
      int shard, Broker broker, boolean leads, boolean led, int slots, long lagEntries) {}

  /** The one on the node's own port comes first. */
  List<Replica> replicas();

  /** False until the node has joined a cluster. */
  boolean isMember();

  /** What the cluster view shows, in maps, lists and scalars. It may wait for the other nodes. */
  Object describeCluster();

  int movingSlots();

  long droppedMessages();
}
