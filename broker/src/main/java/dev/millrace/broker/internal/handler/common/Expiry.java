package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import org.jspecify.annotations.Nullable;

/** The four ways to write a deadline, by the keywords that name them. */
public enum Expiry {
  EX(1000, true),
  PX(1, true),
  EXAT(1000, false),
  PXAT(1, false);

  public static final String SYNTAX =
      "EX seconds:int|PX milliseconds:int|EXAT unix-time-seconds:time"
          + "|PXAT unix-time-milliseconds:time";

  private static final long MAX_FIELD_DEADLINE_MILLIS = (1L << 46) - 1;
  private static final Expiry[] ALL = values();

  private final int unitMillis;
  private final boolean relative;

  Expiry(int unitMillis, boolean relative) {
    this.unitMillis = unitMillis;
    this.relative = relative;
  }

  /** The form whose keyword is at this position and has a value after it, or null. */
  public static @Nullable Expiry at(Call call, int position) {
    for (Expiry form : ALL) {
      if (call.is(position, form.name(), 1)) {
        return form;
      }
    }
    return null;
  }

  /** Gives an existing key a deadline, or deletes it if that is already past, and announces it. */
  public static void apply(Call call, byte[] key, long deadlineMillis) {
    Database db = call.db();
    if (call.isInThePast(deadlineMillis) && !db.isRouted(key)) {
      db.deleteAndAnnounce(key);
    } else {
      db.expireAt(key, Math.max(deadlineMillis, 0));
      db.announce(key, Event.EXPIRE);
    }
  }

  /** Clears a key's deadline and announces it, if it has one. */
  public static boolean clear(Database db, byte[] key) {
    if (db.expiresAtMillis(key) == Database.NO_EXPIRY) {
      return false;
    }
    db.expireAt(key, Database.NO_EXPIRY);
    db.announce(key, Event.PERSIST);
    return true;
  }

  /** Reads an amount of any sign as a Unix time in milliseconds. */
  public long deadlineMillis(Call call, int position) {
    long amount = call.longArg(position);
    try {
      return Math.addExact(Math.multiplyExact(amount, unitMillis), originMillis(call));
    } catch (ArithmeticException e) {
      throw invalid(call);
    }
  }

  /** As {@link #deadlineMillis}, where the amount must be above zero. */
  public long positiveDeadlineMillis(Call call, int position) {
    if (call.longArg(position) <= 0) {
      throw invalid(call);
    }
    return deadlineMillis(call, position);
  }

  /** A deadline in this form, rounded to the nearest unit. */
  public long express(Call call, long deadlineMillis) {
    long millis = Math.max(deadlineMillis - originMillis(call), 0);
    return millis / unitMillis + (millis % unitMillis * 2 >= unitMillis ? 1 : 0);
  }

  /** As {@link #deadlineMillis}, for a hash field. */
  public long fieldDeadlineMillis(Call call, int position) {
    if (call.longArg(position) < 0) {
      throw new ErrorReply("ERR invalid expire time, must be >= 0");
    }
    long deadlineMillis = deadlineMillis(call, position);
    if (call.status().isApplyingForPrimary()) {
      // Valkey takes any deadline, and one this far off never comes.
      return Math.min(deadlineMillis, MAX_FIELD_DEADLINE_MILLIS);
    }
    if (deadlineMillis > MAX_FIELD_DEADLINE_MILLIS) {
      throw invalid(call);
    }
    return deadlineMillis;
  }

  /** As {@link #express}, but rounded up, as Redis does for a hash field. */
  public long expressRoundingUp(Call call, long deadlineMillis) {
    return (Math.max(deadlineMillis - originMillis(call), 0) + unitMillis - 1) / unitMillis;
  }

  private long originMillis(Call call) {
    return relative ? call.nowMillis() : 0;
  }

  private static ErrorReply invalid(Call call) {
    return new ErrorReply("ERR invalid expire time in '" + call.spec().name() + "' command");
  }
}
