package dev.millrace.broker.internal.handler.sortedset;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SetValue;
import dev.millrace.broker.internal.types.SortedSetValue;
import dev.millrace.broker.internal.types.Value;
import org.jspecify.annotations.Nullable;

/** An input of a {@link Combination}: a sorted set, a set whose members all score 1, or nothing. */
final class WeightedInput {
  double weight = 1;
  private final @Nullable Value value;

  WeightedInput(@Nullable Value value) {
    if (value != null && !(value instanceof SortedSetValue || value instanceof SetValue)) {
      throw ErrorReply.wrongType();
    }
    this.value = value;
  }

  int size() {
    if (value instanceof SortedSetValue sorted) {
      return sorted.size();
    }
    return value instanceof SetValue set ? set.size() : 0;
  }

  /** The member's score without the weight, or NaN if it is missing. */
  double score(byte[] member) {
    if (value instanceof SortedSetValue sorted) {
      return sorted.score(member);
    }
    return value instanceof SetValue set && set.contains(member) ? 1 : Double.NaN;
  }

  void visitWhile(SortedSetValue.Probe probe) {
    if (value instanceof SortedSetValue sorted) {
      sorted.visitWhile(0, sorted.size(), probe);
    } else if (value instanceof SetValue set) {
      set.forEachWhile(member -> probe.test(member, 1));
    }
  }
}
