package dev.millrace.broker.internal.handler.hash;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.HashValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code FIELDS} clause of the commands on field deadlines, and the options around it. */
final class FieldOptions {
  static final String FIELDS_SYNTAX = "FIELDS (numfields:int field...)";

  /** What the present deadline must be for {@code HEXPIRE} to replace it. */
  private enum Condition {
    NX,
    XX,
    GT,
    LT
  }

  /** The fields; for {@code HSETEX}, each with its value after it. */
  List<byte[]> fields = List.of();

  long deadlineMillis = HashValue.NO_DEADLINE;
  boolean persist;
  boolean keepDeadline;
  boolean onlyNew;
  boolean onlyExisting;
  private @Nullable Condition condition;
  private final Call call;

  private FieldOptions(Call call) {
    this.call = call;
  }

  /** Reads a clause that follows the key and ends the command. */
  static List<byte[]> fieldsOnly(Call call) {
    if (!call.is(2, "FIELDS")) {
      throw new ErrorReply("ERR Mandatory argument FIELDS is missing or not at the right position");
    }
    if (call.longArg(3, 1, "ERR Number of fields must be a positive integer") != call.count() - 4) {
      throw new ErrorReply("ERR The `numfields` parameter must match the number of arguments");
    }
    return call.argsFrom(4);
  }

  /** Reads the arguments of {@code HEXPIRE} or its kin. */
  static FieldOptions ofExpire(Call call, Expiry form) {
    FieldOptions options = new FieldOptions(call);
    options.deadlineMillis = form.fieldDeadlineMillis(call, 2);
    boolean conflict = false;
    for (int i = 3; i < call.count(); i++) {
      if (options.startsFields(i)) {
        if (i + 2 >= call.count()) {
          throw new ErrorReply("ERR FIELDS requires at least numfields and one field argument");
        }
        i = options.readFields(i, 1, "ERR Parameter `numFields` should be greater than 0");
      } else {
        Condition condition = options.conditionAt(i);
        conflict |= options.condition != null && options.condition != condition;
        options.condition = condition;
      }
    }
    if (options.fields.isEmpty()) {
      throw new ErrorReply("ERR missing FIELDS argument");
    }
    if (conflict) {
      throw new ErrorReply("ERR Multiple condition flags specified");
    }
    return options;
  }

  /** Reads the arguments of {@code HSETEX} if {@code setting}, or else of {@code HGETEX}. */
  static FieldOptions ofAccess(Call call, boolean setting) {
    FieldOptions options = new FieldOptions(call);
    for (int i = 2; i < call.count(); i++) {
      if (options.startsFields(i)) {
        if (i + 1 == call.count()) {
          throw call.wrongArity();
        }
        i = options.readFields(i, setting ? 2 : 1, "ERR invalid number of fields");
      } else if (setting && (call.is(i, "FNX") || call.is(i, "FXX"))) {
        if (options.onlyNew || options.onlyExisting) {
          throw new ErrorReply("ERR Only one of FXX or FNX arguments can be specified");
        }
        options.onlyNew = call.is(i, "FNX");
        options.onlyExisting = !options.onlyNew;
      } else {
        i = options.readDeadline(i, setting);
      }
    }
    return options;
  }

  boolean hasDeadline() {
    return deadlineMillis != HashValue.NO_DEADLINE;
  }

  /** Whether the new deadline may replace this one. */
  boolean allowsReplacing(long currentMillis) {
    return condition == null
        || switch (condition) {
          case NX -> currentMillis == HashValue.NO_DEADLINE;
          case XX -> currentMillis != HashValue.NO_DEADLINE;
          case GT -> deadlineMillis > currentMillis;
          case LT -> deadlineMillis < currentMillis;
        };
  }

  private boolean startsFields(int position) {
    boolean starts = call.is(position, "FIELDS");
    if (starts && !fields.isEmpty()) {
      throw new ErrorReply("ERR FIELDS keyword specified multiple times");
    }
    return starts;
  }

  /** Returns the position of the clause's last argument. */
  private int readFields(int position, int width, String countError) {
    long count = call.longArg(position + 1, 1, countError);
    if (count > Integer.MAX_VALUE) {
      throw new ErrorReply(countError);
    }
    long end = position + 2 + count * width;
    if (end > call.count()) {
      throw new ErrorReply("ERR wrong number of arguments");
    }
    fields = call.args(position + 2, (int) end);
    return (int) end - 1;
  }

  /** Returns the position of the option's last argument. */
  private int readDeadline(int position, boolean setting) {
    String alternative = setting ? "KEEPTTL" : "PERSIST";
    Expiry form = call.is(position, alternative) ? null : keywordAt(position, Expiry.values());
    if (hasDeadline() || persist || keepDeadline) {
      throw new ErrorReply(
          "ERR Only one of EX, PX, EXAT, PXAT or " + alternative + " arguments can be specified");
    }
    if (form == null) {
      keepDeadline = setting;
      persist = !setting;
      return position;
    }
    if (position + 1 == call.count()) {
      throw new ErrorReply("ERR missing expire time");
    }
    deadlineMillis = form.fieldDeadlineMillis(call, position + 1);
    return position + 1;
  }

  private Condition conditionAt(int position) {
    return keywordAt(position, Condition.values());
  }

  private <K extends Enum<K>> K keywordAt(int position, K[] keywords) {
    for (K keyword : keywords) {
      if (call.is(position, keyword.name())) {
        return keyword;
      }
    }
    throw new ErrorReply(
        "ERR unknown argument: " + Bytes.excerpt(call.arg(position), Integer.MAX_VALUE));
  }
}
