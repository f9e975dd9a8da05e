package dev.millrace.broker.bytes;

import com.fasterxml.jackson.core.io.NumberInput;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.millrace.broker.reply.ErrorReply;
import java.math.BigDecimal;

/** Doubles as Redis reads and prints scores. */
public final class Doubles {
  private static final double LARGEST_PRINTED_AS_INTEGER = 0x1p62;
  private static final int EXACT_DIGITS = 15;

  private Doubles() {}

  /** Parses what C's {@code strtod} would, or throws {@code error} for NaN and what overflows. */
  public static double parse(byte[] bytes, String error) {
    if (bytes.length <= EXACT_DIGITS && Longs.isValid(bytes)) {
      return (double) Longs.parse(bytes);
    }
    FloatLiteral literal = FloatLiteral.scan(bytes);
    if (literal == null) {
      throw new ErrorReply(error);
    }
    double value = valueOf(literal);
    if (literal.isOutOfRange(value)) {
      throw new ErrorReply(error);
    }
    return value;
  }

  public static double parse(byte[] bytes) {
    return parse(bytes, ErrorReply.NOT_A_FLOAT);
  }

  /** The nearest double, which is infinite or zero if the literal is out of range. */
  public static double valueOf(FloatLiteral literal) {
    double magnitude =
        switch (literal.form()) {
          case INFINITY -> Double.POSITIVE_INFINITY;
          case DECIMAL ->
              NumberInput.parseDouble(literal.digits() + "e" + literal.exponent(), true);
          case HEXADECIMAL ->
              Double.parseDouble("0x" + literal.digits() + "p" + literal.exponent());
        };
    return literal.negative() ? -magnitude : magnitude;
  }

  /** The shortest text that reads back as the same double. */
  public static byte[] format(double value) {
    long whole = (long) value;
    if ((double) whole == value && whole != 0 && Math.abs(value) <= LARGEST_PRINTED_AS_INTEGER) {
      return Longs.format(whole);
    }
    if (Double.isNaN(value)) {
      return Bytes.of("nan");
    }
    String sign = Double.compare(value, 0) < 0 ? "-" : "";
    if (value == 0 || Double.isInfinite(value)) {
      return Bytes.of(sign + (value == 0 ? "0" : "inf"));
    }
    // Double.toString is not always shortest before Java 19.
    String shortest = NumberOutput.toString(Math.abs(value), true);
    return Bytes.of(sign + layOut(new BigDecimal(shortest).stripTrailingZeros()));
  }

  private static String layOut(BigDecimal number) {
    int leadingExponent = number.precision() - number.scale() - 1;
    boolean plain =
        number.scale() <= 0
            ? number.scale() > -8
            : number.scale() < 7 || Math.abs(leadingExponent) < 4;
    if (plain) {
      return number.toPlainString();
    }
    return number.movePointLeft(leadingExponent).toPlainString()
        + (leadingExponent < 0 ? "e" : "e+")
        + leadingExponent;
  }
}
