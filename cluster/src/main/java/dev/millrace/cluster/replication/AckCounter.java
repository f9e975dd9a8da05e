package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.cluster.raft.RaftMember;
import java.util.function.IntSupplier;

/**
 * Serves {@code WAIT}: it counts the followers that have all that the leader had written when this
 * counter was made.
 */
final class AckCounter implements IntSupplier {
  private final RaftMember member;
  private final LeaderEpoch epoch;
  private final long sequence;
  private long index = -1;

  AckCounter(RaftMember member, LeaderEpoch epoch) {
    this.member = member;
    this.epoch = epoch;
    sequence = epoch.written();
  }

  @Override
  public int getAsInt() {
    if (index < 0 && epoch.durability(sequence) == Durability.DURABLE) {
      index = epoch.effectsIndex();
      // Followers learn of a commit only with the next entry, so this has one sent.
      var unused = epoch.durability(epoch.barrier());
    }
    return index < 0 ? 0 : new FollowerProgress(member).holdersOf(index);
  }
}
