package dev.millrace.broker.internal.bytes;

import java.math.BigInteger;
import java.util.Arrays;

/**
 * The number {@code digits} times ten to the power {@code exponent}.
 *
 * <p>Doubles are converted by Grisu2, from Florian Loitsch's "Printing floating-point numbers
 * quickly and accurately with integers" (2010). Its digits always read back as the same double, but
 * now and then are not the shortest or nearest. Redis prints those very digits.
 */
record Decimal(long digits, int exponent) {
  private static final int FRACTION_BITS = 52;
  private static final long HIDDEN_BIT = 1L << FRACTION_BITS;
  private static final int EXPONENT_BIAS = 1075;
  private static final int MIN_SCALED_FRACTION_BITS = 32;
  private static final int MAX_SCALED_FRACTION_BITS = 60;
  private static final double LOG10_OF_2 = 0.30102999566398114;

  private static final int FIRST_POWER = -348;
  private static final int POWER_STEP = 8;
  private static final Power[] POWERS = new Power[87];

  static {
    Arrays.setAll(POWERS, index -> Power.ofTen(FIRST_POWER + index * POWER_STEP));
  }

  /** A power of ten, rounded to 64 unsigned bits times a power of two. */
  private record Power(int decimalExponent, long bits, int binaryExponent) {
    static Power ofTen(int exponent) {
      BigInteger magnitude = BigInteger.TEN.pow(Math.abs(exponent));
      int scale = exponent < 0 ? magnitude.bitLength() + 2 * Long.SIZE : 0;
      BigInteger scaled =
          exponent < 0 ? BigInteger.ONE.shiftLeft(scale).divide(magnitude) : magnitude;
      int dropped = scaled.bitLength() - Long.SIZE;
      long rounded = scaled.shiftRight(dropped - 1).add(BigInteger.ONE).shiftRight(1).longValue();
      return new Power(exponent, rounded, dropped - scale);
    }

    /** The rounded upper half of the unsigned product. */
    long times(long other) {
      long high = Math.multiplyHigh(bits, other) + (bits >> 63 & other) + (other >> 63 & bits);
      return high + ((bits * other) >>> 63);
    }

    int fractionBitsAfterScaling(int otherExponent) {
      return -(otherExponent + binaryExponent + Long.SIZE);
    }
  }

  /** The value must be finite and above zero. */
  static Decimal of(double value) {
    long raw = Double.doubleToRawLongBits(value);
    int biased = (int) (raw >> FRACTION_BITS);
    long significand = (raw & (HIDDEN_BIT - 1)) | (biased == 0 ? 0 : HIDDEN_BIT);
    int shift = Long.numberOfLeadingZeros(significand);
    int exponent = Math.max(biased, 1) - EXPONENT_BIAS - shift;
    long middle = significand << shift;
    // All that lies less than halfway to the neighbouring doubles reads back as this one.
    long halfGap = 1L << (shift - 1);
    long halfGapBelow = significand == HIDDEN_BIT ? halfGap / 2 : halfGap;
    Power power = powerFor(exponent);
    long upper = power.times(middle + halfGap) - 1;
    long lower = power.times(middle - halfGapBelow) + 1;
    return shortestBelow(
        upper,
        upper - lower,
        upper - power.times(middle),
        power.fractionBitsAfterScaling(exponent),
        -power.decimalExponent);
  }

  /** A power that leaves a whole part of at most 32 bits, and room to multiply the rest by ten. */
  private static Power powerFor(int exponent) {
    int index = ((int) (-(exponent + POWERS.length) * LOG10_OF_2) - FIRST_POWER) / POWER_STEP;
    while (POWERS[index].fractionBitsAfterScaling(exponent) > MAX_SCALED_FRACTION_BITS) {
      index++;
    }
    while (POWERS[index].fractionBitsAfterScaling(exponent) < MIN_SCALED_FRACTION_BITS) {
      index--;
    }
    return POWERS[index];
  }

  /**
   * Takes the digits of the fixed-point number {@code upper} until what is left of it is within
   * {@code width}. The exact value lies {@code target} below it.
   */
  private static Decimal shortestBelow(
      long upper, long width, long target, int fractionBits, int exponent) {
    long one = 1L << fractionBits;
    long digits = upper >>> fractionBits;
    long rest = upper & (one - 1);
    if (isAtMost(rest, width)) {
      long unit = one;
      int dropped = 0;
      while (digits >= 10 && isAtMost(rest + digits % 10 * unit, width)) {
        rest += digits % 10 * unit;
        digits /= 10;
        unit *= 10;
        dropped++;
      }
      return new Decimal(digits - stepsDown(rest, unit, width, target), exponent + dropped);
    }
    long scale = 1;
    int taken = 0;
    do {
      rest *= 10;
      digits = digits * 10 + (rest >>> fractionBits);
      rest &= one - 1;
      scale *= 10;
      taken++;
    } while (isAtMost(width * scale, rest));
    return new Decimal(
        digits - stepsDown(rest, one, width * scale, target * scale), exponent - taken);
  }

  /** How often the last digit can go down, staying within the width and nearing the target. */
  private static int stepsDown(long rest, long unit, long width, long target) {
    int steps = 0;
    for (long below = rest;
        !isAtMost(target, below)
            && isAtMost(unit, width - below)
            && !isAtMost(target - below, unit >>> 1);
        below += unit) {
      steps++;
    }
    return steps;
  }

  private static boolean isAtMost(long unsigned, long limit) {
    return Long.compareUnsigned(unsigned, limit) <= 0;
  }
}
