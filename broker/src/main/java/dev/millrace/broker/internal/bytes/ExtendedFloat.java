package dev.millrace.broker.internal.bytes;

import dev.millrace.broker.internal.reply.ErrorReply;
import java.math.BigInteger;

/**
 * A number in the 80-bit format of x86's {@code long double}, in which Redis does {@code
 * INCRBYFLOAT}: 64 significant bits, rounded to nearest with ties to even.
 *
 * <p>A {@code rest} here is the unsigned fraction of one unit that follows some bits. Its lowest
 * bit is set if anything was dropped after it, so that an inexact rest never looks like a tie.
 */
public final class ExtendedFloat {
  public static final ExtendedFloat ZERO = new ExtendedFloat(0, 0, 0);

  private static final int MIN_EXPONENT = -16445;
  private static final int MAX_EXPONENT = 16384 - Long.SIZE;
  private static final int INFINITE = Integer.MAX_VALUE;
  private static final long HIGHEST_BIT = Long.MIN_VALUE;
  private static final int MAX_TEXT_BYTES = 5119;
  private static final int PRINTED_DECIMALS = 17;
  private static final long PRINTED_UNIT = 100_000_000_000_000_000L;

  /** Beyond this, any literal of allowed length is out of range. */
  private static final int MAX_LITERAL_EXPONENT = 40_000;

  /** The largest finite number. */
  public static final ExtendedFloat MAX_VALUE = new ExtendedFloat(1, -1L, MAX_EXPONENT);

  /** It is 0 for zero and for NaN, whose exponent is that of the infinities. */
  private final int sign;

  /** The magnitude is this unsigned number, whose highest bit is set, times two to the exponent. */
  private final long bits;

  private final int exponent;

  private ExtendedFloat(int sign, long bits, int exponent) {
    this.sign = sign;
    this.bits = bits;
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
          case INFINITY -> infinity(1);
          case HEXADECIMAL -> nearest(new BigInteger(literal.digits(), 16), literal.exponent());
          case DECIMAL -> fromDecimal(literal.digits(), literal.exponent());
        };
    if (literal.isOutOfRange(magnitude.isFinite() ? magnitude.sign : Double.POSITIVE_INFINITY)) {
      throw new ErrorReply(error);
    }
    return literal.negative() ? magnitude.negate() : magnitude;
  }

  public boolean isFinite() {
    return exponent != INFINITE;
  }

  public ExtendedFloat negate() {
    return new ExtendedFloat(-sign, bits, exponent);
  }

  public ExtendedFloat plus(ExtendedFloat other) {
    if (!isFinite() || !other.isFinite()) {
      return infinity(Integer.signum(infiniteSign() + other.infiniteSign()));
    }
    if (sign == 0 || other.sign == 0) {
      return sign == 0 ? other : this;
    }
    boolean isLarger =
        exponent == other.exponent
            ? Long.compareUnsigned(bits, other.bits) >= 0
            : exponent > other.exponent;
    return isLarger ? plusSmaller(other) : other.plusSmaller(this);
  }

  /** Compares two numbers, neither of which is NaN. */
  public boolean exceeds(ExtendedFloat other) {
    return plus(other.negate()).sign > 0;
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
    if (exponent >= 0) {
      BigInteger whole = new BigInteger(Long.toUnsignedString(bits)).shiftLeft(exponent);
      return Bytes.of((sign < 0 ? whole.negate() : whole).toString());
    }
    long decimals = decimals();
    long whole = shiftRight(bits, -exponent) + decimals / PRINTED_UNIT;
    StringBuilder text = new StringBuilder(2 * Longs.MAX_LENGTH);
    text.append(sign < 0 && (whole != 0 || decimals != 0) ? "-" : "");
    int point = text.append(Long.toUnsignedString(whole)).length();
    // The unit's leading one keeps the zeros after the point, and then gives way to it.
    text.append(PRINTED_UNIT + decimals % PRINTED_UNIT).setCharAt(point, '.');
    int end = text.length();
    while (text.charAt(end - 1) == '0') {
      end--;
    }
    return Bytes.of(text.substring(0, end == point + 1 ? point : end));
  }

  /** The fraction in printed units, which may round up to a whole. */
  private long decimals() {
    int excess = Math.max(-exponent - Long.SIZE, 0);
    long fraction = excess > 0 ? bits : restAfterShift(bits, -exponent);
    long high = Math.multiplyHigh(fraction, PRINTED_UNIT) + (fraction < 0 ? PRINTED_UNIT : 0);
    long low = fraction * PRINTED_UNIT;
    long units = shiftRight(high, excess);
    long rest = excess == 0 ? low : restAfterShift(high, excess) | (low == 0 ? 0 : 1);
    return roundsUp(units, rest) ? units + 1 : units;
  }

  private ExtendedFloat plusSmaller(ExtendedFloat other) {
    long aligned = shiftRight(other.bits, exponent - other.exponent);
    long rest = restAfterShift(other.bits, exponent - other.exponent);
    if (sign == other.sign) {
      long sum = bits + aligned;
      return Long.compareUnsigned(sum, bits) >= 0
          ? rounded(sign, sum, rest, exponent)
          : rounded(sign, HIGHEST_BIT | sum >>> 1, sum << 63 | (rest == 0 ? 0 : 1), exponent + 1);
    }
    long difference = bits - aligned - (rest == 0 ? 0 : 1);
    if (difference == 0 && rest == 0) {
      return ZERO;
    }
    // More than one bit is lost only between close numbers, whose rest is exact.
    int lost = Long.numberOfLeadingZeros(difference);
    long raised = difference << lost | shiftRight(-rest, Long.SIZE - lost);
    return rounded(sign, raised, lost < Long.SIZE ? -rest << lost : 0, exponent - lost);
  }

  private int infiniteSign() {
    return isFinite() ? 0 : sign;
  }

  private static ExtendedFloat infinity(int sign) {
    return new ExtendedFloat(sign, 0, INFINITE);
  }

  private static ExtendedFloat fromDecimal(String digits, int powerOfTen) {
    int point = digits.length() + powerOfTen;
    if (powerOfTen <= 0 && powerOfTen >= -PRINTED_DECIMALS && point <= PRINTED_DECIMALS) {
      long unit = 1;
      for (int i = powerOfTen; i < 0; i++) {
        unit *= 10;
      }
      return fromFraction(
          point > 0 ? Long.parseLong(digits, 0, point, 10) : 0,
          unit > 1 ? Long.parseLong(digits, Math.max(point, 0), digits.length(), 10) : 0,
          unit);
    }
    BigInteger number = new BigInteger(digits);
    BigInteger power = BigInteger.TEN.pow(Math.abs(powerOfTen));
    if (powerOfTen >= 0) {
      return nearest(number.multiply(power), 0);
    }
    int shift = power.bitLength() + Long.SIZE + 2;
    BigInteger[] quotient = number.shiftLeft(shift).divideAndRemainder(power);
    return nearest(quotient[1].signum() == 0 ? quotient[0] : quotient[0].setBit(0), -shift);
  }

  /** Divides at length, as many bits at a time as the remainder has room for. */
  private static ExtendedFloat fromFraction(long whole, long numerator, long denominator) {
    if (whole == 0 && numerator == 0) {
      return ZERO;
    }
    int room = Long.numberOfLeadingZeros(denominator) - 1;
    long bits = whole;
    long remainder = numerator;
    int exponent = 0;
    while (bits >= 0) {
      int step = Math.min(room, Long.numberOfLeadingZeros(bits));
      bits = bits << step | (remainder << step) / denominator;
      remainder = (remainder << step) % denominator;
      exponent -= step;
    }
    return rounded(1, bits, HIGHEST_BIT + Long.signum(2 * remainder - denominator), exponent);
  }

  /** Of an exact magnitude. Only here can a number be too small to have all its bits. */
  private static ExtendedFloat nearest(BigInteger exact, int exactExponent) {
    int dropped =
        Math.max(Math.max(exact.bitLength() - Long.SIZE, MIN_EXPONENT - exactExponent), 0);
    BigInteger kept = exact.shiftRight(dropped);
    if (dropped > 0
        && exact.testBit(dropped - 1)
        && (kept.testBit(0) || exact.getLowestSetBit() < dropped - 1)) {
      kept = kept.add(BigInteger.ONE);
    }
    int shift = Long.SIZE - kept.bitLength();
    return kept.signum() == 0
        ? ZERO
        : rounded(1, kept.shiftLeft(shift).longValue(), 0, exactExponent + dropped - shift);
  }

  private static ExtendedFloat rounded(int sign, long bits, long rest, int exponent) {
    long kept = roundsUp(bits, rest) ? bits + 1 : bits;
    int keptExponent = kept == 0 ? exponent + 1 : exponent;
    return keptExponent > MAX_EXPONENT
        ? infinity(sign)
        : new ExtendedFloat(sign, kept | HIGHEST_BIT, keptExponent);
  }

  private static boolean roundsUp(long kept, long rest) {
    return rest < 0 && (rest != HIGHEST_BIT || (kept & 1) != 0);
  }

  private static long shiftRight(long bits, int distance) {
    return distance < Long.SIZE ? bits >>> distance : 0;
  }

  /** What {@link #shiftRight} drops. */
  private static long restAfterShift(long bits, int distance) {
    if (distance <= Long.SIZE) {
      return distance == 0 ? 0 : bits << (Long.SIZE - distance);
    }
    int beyond = distance - Long.SIZE;
    return shiftRight(bits, beyond) | (Long.numberOfTrailingZeros(bits) < beyond ? 1 : 0);
  }
}
