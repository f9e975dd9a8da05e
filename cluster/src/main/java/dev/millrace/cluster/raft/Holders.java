package dev.millrace.cluster.raft;

import dev.millrace.broker.internal.journal.Durability;
import java.util.function.IntSupplier;

/** Counts the followers that hold what a reign had written when this was made. */
final class Holders implements IntSupplier {
  private final RaftMember member;
  private final Reign reign;
  private final long sequence;
  private long index = -1;

  Holders(RaftMember member, Reign reign) {
    this.member = member;
    this.reign = reign;
    sequence = reign.written();
  }

  @Override
  public int getAsInt() {
    if (index < 0 && reign.durability(sequence) == Durability.DURABLE) {
      index = reign.effectsIndex();
      // Followers learn of a commit with the next entry.
      var unused = reign.durability(reign.barrier());
    }
    return index < 0 ? 0 : new Progress(member).holdersOf(index);
  }
}
