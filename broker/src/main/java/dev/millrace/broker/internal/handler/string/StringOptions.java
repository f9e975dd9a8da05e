package dev.millrace.broker.internal.handler.string;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;
import org.jspecify.annotations.Nullable;

/** The options of {@code SET}, {@code MSETEX} and {@code GETEX}. Each may be repeated. */
final class StringOptions {
  /** Which command's options to take. */
  enum Of {
    SET,
    MSETEX,
    GETEX
  }

  boolean ifMissing;
  boolean ifPresent;
  boolean returnsOld;
  boolean keepsExpiry;
  boolean persists;
  @Nullable ValueCondition condition;
  byte[] operand = Bytes.EMPTY;
  private @Nullable Expiry expiry;
  private int expiryPosition;

  StringOptions(Call call, int from, Of command) {
    int position = from;
    while (position < call.count()) {
      if (takeFlag(call, position, command)) {
        position++;
      } else if (takeExpiry(call, position)
          || (command == Of.SET && takeCondition(call, position))) {
        position += 2;
      } else {
        throw ErrorReply.syntax();
      }
    }
  }

  /** The deadline asked for, or else {@code KEEP_EXPIRY} or {@code NO_EXPIRY}. */
  long deadlineMillis(Call call) {
    if (expiry != null) {
      return expiry.positiveDeadlineMillis(call, expiryPosition);
    }
    return keepsExpiry ? Database.KEEP_EXPIRY : Database.NO_EXPIRY;
  }

  /** Whether {@code NX} and {@code XX} let this key be written. */
  boolean allows(Database db, byte[] key) {
    return (!ifMissing && !ifPresent) || db.contains(key) == ifPresent;
  }

  private boolean takeFlag(Call call, int position, Of command) {
    if (command == Of.GETEX) {
      if (!call.is(position, "PERSIST") || expiry != null) {
        return false;
      }
      persists = true;
    } else if (call.is(position, "NX") && !ifPresent) {
      ifMissing = true;
    } else if (call.is(position, "XX") && !ifMissing) {
      ifPresent = true;
    } else if (call.is(position, "KEEPTTL") && expiry == null) {
      keepsExpiry = true;
    } else if (call.is(position, "GET") && command == Of.SET) {
      returnsOld = true;
    } else {
      return false;
    }
    return true;
  }

  private boolean takeExpiry(Call call, int position) {
    Expiry form = Expiry.at(call, position);
    if (form == null || keepsExpiry || persists || (expiry != null && expiry != form)) {
      return false;
    }
    expiry = form;
    expiryPosition = position + 1;
    return true;
  }

  private boolean takeCondition(Call call, int position) {
    ValueCondition found = ValueCondition.at(call, position);
    if (found == null || ifMissing || ifPresent || (condition != null && condition != found)) {
      return false;
    }
    condition = found;
    operand = call.arg(position + 1);
    return true;
  }
}
