package dev.millrace.cluster.replication;

import dev.millrace.cluster.raft.RaftMember;
import org.apache.ratis.server.protocol.TermIndex;

/**
 * Tells when a replica has loaded its shard's data. A replica starts with only its snapshot, if it
 * has one, and applies its log once a leader has said how much of that is committed.
 */
final class LoadProgress {
  private static final long UNKNOWN = Long.MAX_VALUE;

  /** The first that a leader told of. A busy shard's latest might never be reached. */
  private long leadersCommitIndex = UNKNOWN;

  private volatile boolean loaded;

  /** Once true, it stays so, even if the replica loses its leader. Any thread may call. */
  boolean isLoaded() {
    return loaded;
  }

  /** One thread calls this again and again. */
  void review(RaftMember member) {
    String leader = loaded ? null : member.leaderId();
    if (leader == null) {
      return;
    }
    if (leadersCommitIndex == UNKNOWN) {
      leadersCommitIndex = member.commitIndexes().getOrDefault(leader, UNKNOWN);
    }
    // A leader knows all that is committed only once an entry of its own term is.
    TermIndex applied = member.division().getStateMachine().getLastAppliedTermIndex();
    loaded =
        applied != null
            && applied.getTerm() == member.term()
            && applied.getIndex() >= leadersCommitIndex;
  }
}
