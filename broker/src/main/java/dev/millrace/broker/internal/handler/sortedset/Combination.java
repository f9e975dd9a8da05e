package dev.millrace.broker.internal.handler.sortedset;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.ScoredMember;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The inputs of {@code ZUNION}, {@code ZINTER} or {@code ZDIFF}, and what they come to. */
final class Combination {
  /** How the inputs are combined. */
  enum Operator {
    UNION,
    INTERSECTION,
    DIFFERENCE
  }

  private enum Aggregate {
    SUM,
    MIN,
    MAX,
    COUNT
  }

  private final Call call;
  private final Scratch scratch;
  private final Operator operator;
  private final int firstOption;
  private final List<WeightedInput> inputs = new ArrayList<>();
  private Aggregate aggregate = Aggregate.SUM;

  /** Reads {@code numkeys key...} and looks the keys up. */
  Combination(Call call, int numkeysPosition, Operator operator) {
    this.call = call;
    scratch = new Scratch(call);
    this.operator = operator;
    long keyCount = call.longArg(numkeysPosition);
    if (keyCount < 1) {
      throw new ErrorReply(
          "ERR at least 1 input key is needed for '" + call.spec().name() + "' command");
    }
    if (keyCount >= call.count() - numkeysPosition) {
      throw ErrorReply.syntax();
    }
    firstOption = numkeysPosition + 1 + (int) keyCount;
    for (byte[] key : call.args(numkeysPosition + 1, firstOption)) {
      inputs.add(new WeightedInput(call.db().inspect(key)));
    }
  }

  int firstOption() {
    return firstOption;
  }

  /** Reads a {@code WEIGHTS} or {@code AGGREGATE} option, and returns the position after it. */
  int readScoring(int position) {
    if (operator != Operator.DIFFERENCE && call.is(position, "WEIGHTS", inputs.size())) {
      int next = position + 1;
      for (WeightedInput input : inputs) {
        input.weight = Doubles.parse(call.arg(next++), "ERR weight value is not a float");
      }
      return next;
    }
    if (operator != Operator.DIFFERENCE && call.is(position, "AGGREGATE", 1)) {
      Aggregate named = call.keyword(position + 1, Aggregate.values());
      if (named != null) {
        aggregate = named;
        return position + 2;
      }
    }
    throw ErrorReply.syntax();
  }

  /** The result, in the order of a sorted set. */
  List<ScoredMember> members() {
    List<ScoredMember> result = new ArrayList<>();
    switch (operator) {
      case UNION -> unite(result);
      case INTERSECTION -> intersect((member, score) -> add(result, member, score));
      case DIFFERENCE -> subtract(result);
    }
    result.sort(ScoredMember::compare);
    return result;
  }

  long countCommon(long limit) {
    long[] count = {0};
    intersect((member, score) -> ++count[0] < limit);
    return count[0];
  }

  private boolean add(List<ScoredMember> result, byte[] member, double score) {
    scratch.countHeld(member);
    return result.add(new ScoredMember(member, score));
  }

  private void unite(List<ScoredMember> result) {
    sortBySize();
    ByteTable<Total> totals = new ByteTable<>(call.random().nextLong());
    // Keeping the inputs' order leaves long sorted runs, which the final sort only merges.
    List<Total> inOrder = new ArrayList<>();
    for (WeightedInput input : inputs) {
      input.visitWhile(
          (member, score) -> {
            Total total = new Total(member, zeroIfNaN(weighted(input, score)));
            Total earlier = totals.get(member);
            if (earlier == null) {
              scratch.countHeld(member);
              totals.put(member, total);
              inOrder.add(total);
            } else {
              earlier.score = combine(earlier.score, total.score);
            }
            return true;
          });
    }
    inOrder.forEach(total -> result.add(new ScoredMember(total.key(), total.score)));
  }

  private void intersect(SortedSetValue.Probe common) {
    sortBySize();
    WeightedInput smallest = inputs.get(0);
    smallest.visitWhile(
        (member, score) -> {
          double total = zeroIfNaN(weighted(smallest, score));
          for (int i = 1; i < inputs.size(); i++) {
            double other = inputs.get(i).score(member);
            if (Double.isNaN(other)) {
              return true;
            }
            total = combine(total, weighted(inputs.get(i), other));
          }
          return common.test(member, total);
        });
  }

  /** Takes each other input from whichever side is smaller, so the time is linear in all sizes. */
  private void subtract(List<ScoredMember> result) {
    WeightedInput first = inputs.get(0);
    List<WeightedInput> larger = new ArrayList<>();
    ByteTable<ScoredMember> excluded = new ByteTable<>(call.random().nextLong());
    for (WeightedInput other : inputs.subList(1, inputs.size())) {
      if (other.size() >= first.size() / 2) {
        larger.add(other);
      } else {
        other.visitWhile(
            (member, score) -> {
              if (excluded.put(member, new ScoredMember(member, score)) == null) {
                scratch.countHeld(member);
              }
              return true;
            });
      }
    }
    first.visitWhile(
        (member, score) -> {
          if ((excluded.isEmpty() || excluded.get(member) == null) && !anyHas(larger, member)) {
            add(result, member, score);
          }
          return true;
        });
  }

  private static boolean anyHas(List<WeightedInput> inputs, byte[] member) {
    for (WeightedInput input : inputs) {
      if (!Double.isNaN(input.score(member))) {
        return true;
      }
    }
    return false;
  }

  /** Redis sums from the smallest input up, and the order shows in a sum's last digits. */
  private void sortBySize() {
    inputs.sort(Comparator.comparingInt(WeightedInput::size));
  }

  private double weighted(WeightedInput input, double score) {
    return aggregate == Aggregate.COUNT ? input.weight : input.weight * score;
  }

  private double combine(double total, double score) {
    return switch (aggregate) {
      case SUM, COUNT -> zeroIfNaN(total + score);
      case MIN -> score < total ? score : total;
      case MAX -> score > total ? score : total;
    };
  }

  private static double zeroIfNaN(double score) {
    return Double.isNaN(score) ? 0 : score;
  }

  private static final class Total extends Keyed {
    double score;

    Total(byte[] member, double score) {
      super(member);
      this.score = score;
    }
  }
}
