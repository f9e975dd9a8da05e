package dev.millrace.broker.internal.handler.string;

import dev.millrace.broker.internal.bytes.ExtendedFloat;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import org.jspecify.annotations.Nullable;

/** One call of {@code INCREX}. A result out of bounds changes nothing, unless it saturates. */
final class BoundedIncrement {
  private static final int ABSENT = 0;
  private static final String CROSSED_BOUNDS = "ERR LBOUND can't be greater than UBOUND";
  private static final String APPLIED_OVERFLOW = "ERR applied increment would overflow";

  private final Call call;
  private long wholeIncrement = 1;
  private @Nullable ExtendedFloat floatIncrement;
  private boolean hasIncrement;
  private boolean saturates;
  private boolean persists;
  private boolean onlyIfNoDeadline;
  private int lowerPosition = ABSENT;
  private int upperPosition = ABSENT;
  private @Nullable Expiry expiry;
  private int expiryPosition;

  BoundedIncrement(Call call) {
    this.call = call;
    int position = 2;
    while (position < call.count()) {
      position = takeOption(position) + 1;
    }
  }

  void run() {
    if (floatIncrement == null) {
      addWhole();
    } else {
      addFloat(floatIncrement);
    }
  }

  /** Returns the position of the option's last argument. */
  private int takeOption(int position) {
    Expiry form = Expiry.at(call, position);
    if (call.is(position, "SATURATE") && !saturates) {
      saturates = true;
    } else if (call.is(position, "PERSIST") && !persists && !onlyIfNoDeadline && expiry == null) {
      persists = true;
    } else if (call.is(position, "ENX") && !onlyIfNoDeadline && !persists) {
      onlyIfNoDeadline = true;
    } else {
      takeValue(position, form);
      return position + 1;
    }
    return position;
  }

  private void takeValue(int position, @Nullable Expiry form) {
    if (call.is(position, "BYINT", 1) && !hasIncrement) {
      hasIncrement = true;
      wholeIncrement = wholeAt(position + 1, "Increment", 1);
    } else if (call.is(position, "BYFLOAT", 1) && !hasIncrement) {
      hasIncrement = true;
      floatIncrement = floatAt(position + 1, "Increment", ExtendedFloat.ZERO);
      if (!floatIncrement.isFinite()) {
        throw new ErrorReply("ERR BYFLOAT increment cannot be Infinity");
      }
    } else if (call.is(position, "LBOUND", 1) && lowerPosition == ABSENT) {
      lowerPosition = position + 1;
    } else if (call.is(position, "UBOUND", 1) && upperPosition == ABSENT) {
      upperPosition = position + 1;
    } else if (form != null && expiry == null && !persists) {
      expiry = form;
      expiryPosition = position + 1;
    } else {
      throw ErrorReply.syntax();
    }
  }

  private void addWhole() {
    long lower = wholeAt(lowerPosition, "LBOUND", Long.MIN_VALUE);
    long upper = wholeAt(upperPosition, "UBOUND", Long.MAX_VALUE);
    if (lower > upper) {
      throw new ErrorReply(CROSSED_BOUNDS);
    }
    long deadlineMillis = deadlineMillis();
    long old = Counters.readLong(call);
    long sum = old + wholeIncrement;
    boolean overflows = wholeIncrement < 0 ? sum > old : sum < old;
    boolean tooLow = overflows ? wholeIncrement < 0 : sum < lower;
    boolean inBounds = !overflows && sum >= lower && sum <= upper;
    long result = inBounds ? sum : !saturates ? old : tooLow ? lower : upper;
    if (result - old < 0 != result < old) {
      throw new ErrorReply(APPLIED_OVERFLOW);
    }
    call.reply().array(2);
    call.reply().integer(result);
    call.reply().integer(result - old);
    if (inBounds || saturates) {
      store(Longs.format(result), Counters.INCRBY, deadlineMillis);
    }
  }

  private void addFloat(ExtendedFloat increment) {
    ExtendedFloat lower = floatAt(lowerPosition, "LBOUND", ExtendedFloat.MAX_VALUE.negate());
    ExtendedFloat upper = floatAt(upperPosition, "UBOUND", ExtendedFloat.MAX_VALUE);
    if (lower.exceeds(upper)) {
      throw new ErrorReply(CROSSED_BOUNDS);
    }
    long deadlineMillis = deadlineMillis();
    ExtendedFloat old = Counters.readFloat(call);
    if (!old.isFinite()) {
      throw new ErrorReply("ERR value cannot be Infinity");
    }
    ExtendedFloat sum = old.plus(increment);
    boolean tooLow = sum.isFinite() ? lower.exceeds(sum) : old.exceeds(sum);
    boolean inBounds = sum.isFinite() && !tooLow && !sum.exceeds(upper);
    ExtendedFloat result = inBounds ? sum : !saturates ? old : tooLow ? lower : upper;
    ExtendedFloat applied = result.plus(old.negate());
    if (!applied.isFinite()) {
      throw new ErrorReply("ERR applied increment would be Infinity");
    }
    call.reply().array(2);
    call.reply().doubleText(result.format());
    call.reply().doubleText(applied.format());
    if (inBounds || saturates) {
      store(result.format(), Counters.INCRBYFLOAT, deadlineMillis);
    }
  }

  private void store(byte[] number, Event event, long deadlineMillis) {
    Database db = call.db();
    byte[] key = call.arg(1);
    boolean expires =
        expiry != null && (!onlyIfNoDeadline || db.expiresAtMillis(key) == Database.NO_EXPIRY);
    if (!expires || !call.isInThePast(deadlineMillis)) {
      Counters.store(call, number, event);
    }
    if (expires) {
      Expiry.apply(call, key, deadlineMillis);
    } else if (persists) {
      Expiry.clear(db, key);
    }
  }

  private long deadlineMillis() {
    if (onlyIfNoDeadline && expiry == null) {
      throw new ErrorReply("ERR ENX flag requires an expiration");
    }
    return expiry == null
        ? Database.NO_EXPIRY
        : expiry.positiveDeadlineMillis(call, expiryPosition);
  }

  private long wholeAt(int position, String name, long absent) {
    return position == ABSENT
        ? absent
        : Longs.parse(call.arg(position), "ERR " + name + " is not an integer or out of range");
  }

  private ExtendedFloat floatAt(int position, String name, ExtendedFloat absent) {
    return position == ABSENT
        ? absent
        : ExtendedFloat.parse(call.arg(position), "ERR " + name + " is not a valid float");
  }
}
