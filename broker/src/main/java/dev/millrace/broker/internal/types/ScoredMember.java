package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.collection.Keyed;
import java.util.Arrays;

/** A member of a sorted set, which is its key, with its score. */
public final class ScoredMember extends Keyed {
  private final double score;

  public ScoredMember(byte[] member, double score) {
    super(member);
    this.score = score;
  }

  public double score() {
    return score;
  }

  /** The order of a sorted set, in which minus zero equals zero. */
  public static int compare(ScoredMember first, ScoredMember second) {
    return first.score == second.score
        ? Arrays.compareUnsigned(first.key(), second.key())
        : Double.compare(first.score, second.score);
  }
}
