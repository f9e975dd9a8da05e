package dev.millrace.broker.internal.handler.sortedset;

import static dev.millrace.broker.internal.types.SortedSetValue.TYPE;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.SortedSetValue;
import java.util.function.IntToDoubleFunction;

/** One run of {@code ZADD}, {@code ZINCRBY} or {@code GEOADD}. */
public final class ScoreUpdate {
  private static final Event ADDED = new Event(NotifyFlag.SORTED_SET, "zadd");
  private static final Event INCREMENTED = new Event(NotifyFlag.SORTED_SET, "zincr");

  private final Call call;
  private boolean increments;
  private boolean onlyNew;
  private boolean onlyPresent;
  private boolean onlyHigher;
  private boolean onlyLower;
  private boolean countsMoved;
  private int added;
  private int moved;

  public ScoreUpdate(Call call) {
    this.call = call;
  }

  void increment() {
    increments = true;
    runWithOptions();
  }

  void runWithOptions() {
    int first = 2;
    while (first < call.count() && readOption(first)) {
      first++;
    }
    checkOptions(call.count() - first);
    double[] scores = new double[(call.count() - first) / 2];
    for (int i = 0; i < scores.length; i++) {
      scores[i] = Doubles.parse(call.arg(first + 2 * i));
    }
    run(scores, first + 1, 2);
  }

  /** Adds members that each follow a longitude and a latitude, from which their score is made. */
  public void addPlaces(IntToDoubleFunction scoreAtPosition) {
    int first = 2;
    while (first < call.count() && readPlaceOption(first)) {
      first++;
    }
    int argumentsLeft = call.count() - first;
    if (argumentsLeft == 0 || argumentsLeft % 3 != 0 || (onlyNew && onlyPresent)) {
      throw ErrorReply.syntax();
    }
    double[] scores = new double[argumentsLeft / 3];
    for (int i = 0; i < scores.length; i++) {
      scores[i] = scoreAtPosition.applyAsDouble(first + 3 * i);
    }
    run(scores, first + 2, 3);
  }

  /** Gives the scores to the members that stand {@code step} apart among the arguments. */
  private void run(double[] scores, int firstMember, int step) {
    byte[] key = call.arg(1);
    SortedSetValue set =
        onlyPresent ? call.db().write(key, TYPE) : call.db().writeOrCreate(key, TYPE);
    double lastScore = Double.NaN;
    for (int i = 0; set != null && i < scores.length; i++) {
      lastScore = apply(set, call.arg(firstMember + step * i), scores[i]);
    }
    if (added + moved > 0) {
      call.db().announce(key, increments ? INCREMENTED : ADDED);
    }
    if (increments) {
      MemberReply.scoreOrNull(call.reply(), lastScore);
    } else {
      call.reply().integer(countsMoved ? added + moved : added);
    }
  }

  private boolean readPlaceOption(int position) {
    if (call.is(position, "NX")) {
      onlyNew = true;
    } else if (call.is(position, "XX")) {
      onlyPresent = true;
    } else if (call.is(position, "CH")) {
      countsMoved = true;
    } else {
      return false;
    }
    return true;
  }

  private boolean readOption(int position) {
    if (call.is(position, "GT")) {
      onlyHigher = true;
    } else if (call.is(position, "LT")) {
      onlyLower = true;
    } else if (call.is(position, "INCR")) {
      increments = true;
    } else {
      return readPlaceOption(position);
    }
    return true;
  }

  private void checkOptions(int argumentsLeft) {
    if (argumentsLeft == 0 || argumentsLeft % 2 != 0) {
      throw ErrorReply.syntax();
    }
    if (onlyNew && onlyPresent) {
      throw new ErrorReply("ERR XX and NX options at the same time are not compatible");
    }
    if ((onlyHigher && onlyLower) || (onlyNew && (onlyHigher || onlyLower))) {
      throw new ErrorReply("ERR GT, LT, and/or NX options at the same time are not compatible");
    }
    if (increments && argumentsLeft > 2) {
      throw new ErrorReply("ERR INCR option supports a single increment-element pair");
    }
  }

  /** Returns the member's new score, or NaN if an option left it alone. */
  private double apply(SortedSetValue set, byte[] member, double given) {
    double oldScore = set.score(member);
    boolean isNew = Double.isNaN(oldScore);
    if (isNew ? onlyPresent : onlyNew) {
      return Double.NaN;
    }
    if (isNew) {
      set.add(member, given);
      added++;
      return given;
    }
    double score = increments ? oldScore + given : given;
    if (Double.isNaN(score)) {
      throw new ErrorReply("ERR resulting score is not a number (NaN)");
    }
    if ((onlyHigher && score <= oldScore) || (onlyLower && score >= oldScore)) {
      return Double.NaN;
    }
    if (score != oldScore) {
      set.move(member, oldScore, score);
      moved++;
    }
    return score;
  }
}
