package dev.millrace.broker.bytes;

import dev.millrace.broker.reply.ErrorReply;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;

/**
 * A number in the 80-bit format of x86's {@code long double}, in which Redis does {@code
 * INCRBYFLOAT}: 64 significant bits, rounded to nearest with ties to even.
 */
public final class ExtendedFloat {
  public static final ExtendedFloat ZERO = new ExtendedFloat(BigInteger.ZERO, 0);

  private static final int PRECISION_BITS = 64;
  private static final int MIN_EXPONENT = -16445;
  private static final int OVERFLOW_BITS = 16384;
  private static final int INFINITE = Integer.MAX_VALUE;
  private static final int MAX_TEXT_BYTES = 5119;
  private static final int PRINTED_DECIMALS = 17;

  /** Beyond this, any literal of allowed length is out of range. */
  private static final int MAX_LITERAL_EXPONENT = 40_000;

  /** The largest finite number. */
  public static final ExtendedFloat MAX_VALUE =
      new ExtendedFloat(
          BigInteger.ONE.shiftLeft(PRECISION_BITS).subtract(BigInteger.ONE),
          OVERFLOW_BITS - PRECISION_BITS);

  /** The value is this times two to the exponent. For an infinity it is the sign; for NaN, 0. */
  private final BigInteger significand;

  private final int exponent;

  private ExtendedFloat(BigInteger significand, int exponent) {
    this.significand = significand;
    this.exponent = exponent;
  }

  /** Parses what C's {@code strtold} would, or throws {@code error} for NaN and what overflows. */
  public static ExtendedFloat parse(byte[] bytes, String error) {
    FloatLiteral literal = bytes.length > MAX_TEXT_BYTES ? null : FloatLiteral.scan(bytes);
    if (literal == null || Math.abs(literal.exponent()) > MAX_LITERAL_EXPONENT) {
      throw new ErrorReply(error);
    }
    ExtendedFloat magnitude =
        switch (literal.form()) {
          case INFINITY -> new ExtendedFloat(BigInteger.ONE, INFINITE);
          case HEXADECIMAL -> rounded(new BigInteger(literal.digits(), 16), literal.exponent());
          case DECIMAL -> fromDecimal(new BigInteger(literal.digits()), literal.exponent());
        };
    if (literal.isOutOfRange(
        magnitude.isFinite() ? magnitude.significand.signum() : Double.POSITIVE_INFINITY)) {
      throw new ErrorReply(error);
    }
    return literal.negative() ? magnitude.negate() : magnitude;
  }

  public boolean isFinite() {
    return exponent != INFINITE;
  }

  public ExtendedFloat negate() {
    return new ExtendedFloat(significand.negate(), exponent);
  }

  public ExtendedFloat plus(ExtendedFloat other) {
    if (!isFinite() || !other.isFinite()) {
      return new ExtendedFloat(
          BigInteger.valueOf(Integer.signum(infiniteSign() + other.infiniteSign())), INFINITE);
    }
    int common = Math.min(exponent, other.exponent);
    return rounded(scaledTo(common).add(other.scaledTo(common)), common);
  }

  /** Compares two numbers, neither of which is NaN. */
  public boolean exceeds(ExtendedFloat other) {
    return plus(other.negate()).significand.signum() > 0;
  }

  /** The sum, or Redis's error if it is not finite. */
  public ExtendedFloat incrementBy(ExtendedFloat increment) {
    ExtendedFloat sum = plus(increment);
    if (!sum.isFinite()) {
      throw new ErrorReply("ERR increment would produce NaN or Infinity");
    }
    return sum;
  }

  /** A finite number to 17 decimals, with no exponent and no trailing zeros. */
  public byte[] format() {
    BigDecimal scale = new BigDecimal(BigInteger.ONE.shiftLeft(Math.max(-exponent, 0)));
    BigDecimal decimal =
        new BigDecimal(scaledTo(Math.min(exponent, 0)))
            .divide(scale, PRINTED_DECIMALS, RoundingMode.HALF_EVEN);
    String text = decimal.toPlainString();
    int end = text.length();
    while (text.charAt(end - 1) == '0') {
      end--;
    }
    return Bytes.of(text.substring(0, text.charAt(end - 1) == '.' ? end - 1 : end));
  }

  private int infiniteSign() {
    return isFinite() ? 0 : significand.signum();
  }

  private BigInteger scaledTo(int smallerExponent) {
    return significand.shiftLeft(exponent - smallerExponent);
  }

  private static ExtendedFloat fromDecimal(BigInteger digits, int powerOfTen) {
    BigInteger power = BigInteger.TEN.pow(Math.abs(powerOfTen));
    if (powerOfTen >= 0) {
      return rounded(digits.multiply(power), 0);
    }
    int shift = power.bitLength() + PRECISION_BITS + 2;
    BigInteger[] quotient = digits.shiftLeft(shift).divideAndRemainder(power);
    // A last bit for any remainder keeps an inexact quotient from looking like a tie.
    return rounded(quotient[1].signum() == 0 ? quotient[0] : quotient[0].setBit(0), -shift);
  }

  private static ExtendedFloat rounded(BigInteger exact, int exactExponent) {
    BigInteger magnitude = exact.abs();
    int dropped =
        Math.max(Math.max(magnitude.bitLength() - PRECISION_BITS, MIN_EXPONENT - exactExponent), 0);
    BigInteger kept = magnitude.shiftRight(dropped);
    if (dropped > 0
        && magnitude.testBit(dropped - 1)
        && (kept.testBit(0) || magnitude.getLowestSetBit() < dropped - 1)) {
      kept = kept.add(BigInteger.ONE);
    }
    if (kept.signum() == 0) {
      return ZERO;
    }
    int exponent = exactExponent + dropped;
    if (kept.bitLength() + exponent > OVERFLOW_BITS) {
      return new ExtendedFloat(BigInteger.valueOf(exact.signum()), INFINITE);
    }
    return new ExtendedFloat(exact.signum() < 0 ? kept.negate() : kept, exponent);
  }
}
