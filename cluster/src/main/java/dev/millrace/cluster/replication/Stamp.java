package dev.millrace.cluster.replication;

import java.nio.ByteBuffer;

/**
 * An entry's place in the order in which one leader ran its commands.
 *
 * @param epoch a random number, which tells apart two {@linkplain LeaderEpoch epochs} in one term
 * @param sequence zero for the entry that opens an epoch, and then rising by one
 */
record Stamp(long term, long epoch, long sequence) {
  static final int BYTES = 3 * Long.BYTES;
  static final Stamp NONE = new Stamp(0, 0, 0);

  static Stamp read(ByteBuffer in) {
    return new Stamp(in.getLong(), in.getLong(), in.getLong());
  }

  ByteBuffer write(ByteBuffer out) {
    return out.putLong(term).putLong(epoch).putLong(sequence);
  }

  /** Whether an entry with this stamp, stored in {@code logTerm}, may be applied after another. */
  boolean follows(Stamp last, long logTerm) {
    // Its author may have lost the lead and won it back between executing and appending.
    return term == logTerm
        && (sequence == 0
            || (term == last.term && epoch == last.epoch && sequence == last.sequence + 1));
  }
}
