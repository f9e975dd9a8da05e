package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.ExtendedFloat;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Reads the timeouts of blocking commands, for {@link Call#block}. */
public final class Timeouts {
  private static final String NOT_A_FLOAT = "ERR timeout is not a float or out of range";

  private Timeouts() {}

  /**
   * Reads seconds that may have a fraction. They are rounded up, so that only zero means no
   * timeout.
   */
  public static long fromSeconds(Call call, int position) {
    double seconds = parseSeconds(call.arg(position));
    double millis = seconds * 1000;
    if (millis >= 0x1p63) {
      throw outOfRange();
    }
    if (millis <= -1 || millis == Math.rint(millis)) {
      return checked(call, (long) millis);
    }
    // This uses decimal arithmetic, because in binary 1.1 s is slightly over 1,100 ms and would
    // round up.
    return checked(
        call,
        BigDecimal.valueOf(seconds)
            .movePointRight(3)
            .setScale(0, RoundingMode.CEILING)
            .longValue());
  }

  public static long fromMillis(Call call, int position) {
    return checked(
        call,
        call.longArg(position, Long.MIN_VALUE, "ERR timeout is not an integer or out of range"));
  }

  /** Redis reads an 80-bit float, so a number beyond a double gets the error for its sign. */
  private static double parseSeconds(byte[] text) {
    try {
      return Doubles.parse(text, NOT_A_FLOAT);
    } catch (ErrorReply notADouble) {
      boolean isPositive = ExtendedFloat.parse(text, NOT_A_FLOAT).exceeds(ExtendedFloat.ZERO);
      return isPositive ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY;
    }
  }

  private static long checked(Call call, long millis) {
    if (millis < 0) {
      throw new ErrorReply("ERR timeout is negative");
    }
    if (millis > Long.MAX_VALUE - call.nowMillis()) {
      throw outOfRange();
    }
    return millis;
  }

  private static ErrorReply outOfRange() {
    return new ErrorReply("ERR timeout is out of range");
  }
}
