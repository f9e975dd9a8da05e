package dev.millrace.broker.internal.handler.sortedset;

import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.ScoredMember;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.List;

/** Writes each member that it visits, in one of the shapes that Redis uses for sorted sets. */
record MemberReply(ReplySink reply, boolean withScores, boolean paired)
    implements SortedSetValue.Visitor {

  /** The usual shape: RESP3 pairs each member with its score, and RESP2 runs them together. */
  static MemberReply of(ReplySink reply, boolean withScores) {
    return new MemberReply(reply, withScores, withScores && reply.isResp3());
  }

  static void scoreOrNull(ReplySink reply, double score) {
    if (Double.isNaN(score)) {
      reply.nullBulk();
    } else {
      reply.doubleValue(score);
    }
  }

  void begin(int members) {
    reply.array(withScores && !paired ? members * 2 : members);
  }

  void write(SortedSetValue set, RankRange ranks, boolean reversed) {
    begin(ranks.size());
    set.visit(ranks.from(), ranks.to(), reversed, this);
  }

  void write(List<ScoredMember> members) {
    begin(members.size());
    for (ScoredMember member : members) {
      visit(member.key(), member.score());
    }
  }

  @Override
  public void visit(byte[] member, double score) {
    if (paired) {
      reply.array(2);
    }
    reply.bulk(member);
    if (withScores) {
      reply.doubleValue(score);
    }
  }
}
