package dev.millrace.broker.internal.lua.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** Writes numbers as C's {@code printf} does. */
public final class NumberFormat {
  /** The significant digits that {@code tostring} keeps. */
  public static final int LUA_PRECISION = 14;

  /** Every power of ten that a double holds exactly. */
  static final double[] POWERS_OF_TEN = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22
  };

  private NumberFormat() {}

  /** The number as {@code tostring} gives it: {@code %.14g}. */
  public static LuaString toLuaString(double number) {
    long whole = (long) number;
    if ((double) whole == number && whole != 0 && Math.abs(number) < 1e14) {
      return LuaString.wrap(decimal(whole));
    }
    return LuaString.of(general(number, LUA_PRECISION));
  }

  /** {@code %d}. */
  public static byte[] decimal(long value) {
    return Long.toString(value).getBytes(ISO_8859_1);
  }

  /** {@code %.<precision>g}. */
  public static String general(double number, int precision) {
    return format(number, 'g', precision, false);
  }

  /**
   * Formats with the conversion {@code e}, {@code f} or {@code g}.
   *
   * @param alternate the {@code #} flag, which keeps the point and trailing zeros
   */
  public static String format(double number, char conversion, int precision, boolean alternate) {
    double magnitude = Math.abs(number);
    String text;
    if (!Double.isFinite(number)) {
      text = Double.isNaN(number) ? "nan" : "inf";
    } else if (conversion == 'f') {
      text = plain(new BigDecimal(magnitude), precision, alternate);
    } else if (conversion == 'e') {
      text = scientific(round(magnitude, precision + 1), precision, alternate);
    } else {
      text = shorter(magnitude, Math.max(precision, 1), alternate);
    }
    return Double.doubleToRawLongBits(number) < 0 ? "-" + text : text;
  }

  private static String shorter(double magnitude, int digits, boolean alternate) {
    BigDecimal rounded = round(magnitude, digits);
    if (!alternate) {
      rounded = rounded.stripTrailingZeros();
    }
    int exponent = exponent(rounded);
    int decimals = (alternate ? digits : rounded.precision()) - 1;
    return exponent < -4 || exponent >= digits
        ? scientific(rounded, decimals, alternate)
        : plain(rounded, Math.max(decimals - exponent, 0), alternate);
  }

  private static BigDecimal round(double magnitude, int digits) {
    if (magnitude == 0) {
      return BigDecimal.ZERO;
    }
    int scale = digits - 1 - (int) Math.floor(Math.log10(magnitude));
    if (digits <= LUA_PRECISION && Math.abs(scale) < POWERS_OF_TEN.length) {
      // One rounding leaves this within 0.01 of the truth, which settles all but the near ties.
      double scaled =
          scale < 0 ? magnitude / POWERS_OF_TEN[-scale] : magnitude * POWERS_OF_TEN[scale];
      double nearest = Math.rint(scaled);
      if (Math.abs(scaled - nearest) < 0.48
          && scaled >= POWERS_OF_TEN[digits - 1]
          && scaled < POWERS_OF_TEN[digits]) {
        return BigDecimal.valueOf((long) nearest, scale);
      }
    }
    return new BigDecimal(magnitude).round(new MathContext(digits, RoundingMode.HALF_EVEN));
  }

  private static int exponent(BigDecimal value) {
    return value.precision() - value.scale() - 1;
  }

  private static String plain(BigDecimal value, int decimals, boolean alternate) {
    String text = value.setScale(decimals, RoundingMode.HALF_EVEN).toPlainString();
    return alternate && decimals == 0 ? text + "." : text;
  }

  private static String scientific(BigDecimal value, int decimals, boolean alternate) {
    int exponent = exponent(value);
    return plain(value.scaleByPowerOfTen(-exponent), decimals, alternate)
        + (exponent < 0 ? "e-" : "e+")
        + (Math.abs(exponent) < 10 ? "0" : "")
        + Math.abs(exponent);
  }
}
