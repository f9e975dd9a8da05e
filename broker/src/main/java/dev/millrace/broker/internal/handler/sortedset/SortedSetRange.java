package dev.millrace.broker.internal.handler.sortedset;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.handler.common.IndexRange;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.Arrays;

/**
 * The two bounds of a range in a command's arguments. Bounds by rank, score or name are all turned
 * into ranks.
 */
@FunctionalInterface
interface SortedSetRange {
  RankRange in(SortedSetValue set);

  /** What the bounds measure. */
  enum By {
    RANK,
    SCORE,
    LEX;

    /** Reads the bounds as they are written: a reversed range starts at its high end. */
    SortedSetRange parse(byte[] start, byte[] stop, boolean reversed) {
      byte[] low = reversed ? stop : start;
      byte[] high = reversed ? start : stop;
      return switch (this) {
        case RANK -> byRank(Longs.parse(start), Longs.parse(stop), reversed);
        case SCORE -> byScore(low, high);
        case LEX -> byMember(checkedLexBound(low), checkedLexBound(high));
      };
    }
  }

  private static SortedSetRange byRank(long start, long stop, boolean reversed) {
    return set -> {
      IndexRange range = IndexRange.of(start, stop, set.size());
      return new RankRange(0, set.size()).limit(range.from(), range.count(), reversed);
    };
  }

  private static SortedSetRange byScore(byte[] low, byte[] high) {
    double min = scoreBound(low);
    double max = scoreBound(high);
    return set ->
        RankRange.between(set.countBelow(min, isOpen(low)), set.countBelow(max, !isOpen(high)));
  }

  private static SortedSetRange byMember(byte[] low, byte[] high) {
    return set ->
        RankRange.between(countBelow(set, low, isOpen(low)), countBelow(set, high, !isOpen(high)));
  }

  private static boolean isOpen(byte[] bound) {
    return bound.length > 0 && bound[0] == '(';
  }

  private static double scoreBound(byte[] bound) {
    return Doubles.parseBound(bound, isOpen(bound) ? 1 : 0, "ERR min or max is not a float");
  }

  private static byte[] checkedLexBound(byte[] bound) {
    int mark = bound.length == 0 ? 0 : bound[0];
    boolean isEndless = (mark == '-' || mark == '+') && (bound.length == 1 || bound[1] == 0);
    if (!isEndless && mark != '(' && mark != '[') {
      throw new ErrorReply("ERR min or max not valid string range item");
    }
    return bound;
  }

  private static int countBelow(SortedSetValue set, byte[] bound, boolean orEqual) {
    int limit = orEqual ? 1 : 0;
    return switch (bound[0]) {
      case '-' -> 0;
      case '+' -> set.size();
      default ->
          set.countWhile(
              member ->
                  Arrays.compareUnsigned(member, 0, member.length, bound, 1, bound.length) < limit);
    };
  }
}
