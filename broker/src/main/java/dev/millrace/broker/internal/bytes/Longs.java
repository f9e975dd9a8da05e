package dev.millrace.broker.internal.bytes;

import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Arrays;

/** Decimal integers in their one canonical form: no plus sign, space, leading zero or "-0". */
public final class Longs {
  /** The longest form, sign included. */
  public static final int MAX_LENGTH = 20;

  private static final byte[] MIN_VALUE = Bytes.of(Long.toString(Long.MIN_VALUE));

  private Longs() {}

  public static boolean isValid(byte[] bytes, int offset, int length) {
    return parseOrMin(bytes, offset, length) != Long.MIN_VALUE || isMin(bytes, offset, length);
  }

  public static boolean isValid(byte[] bytes) {
    return isValid(bytes, 0, bytes.length);
  }

  /** Parses, or throws {@code error} as the reply. */
  public static long parse(byte[] bytes, int offset, int length, String error) {
    long value = parseOrMin(bytes, offset, length);
    if (value == Long.MIN_VALUE && !isMin(bytes, offset, length)) {
      throw new ErrorReply(error);
    }
    return value;
  }

  public static long parse(byte[] bytes, String error) {
    return parse(bytes, 0, bytes.length, error);
  }

  public static long parse(byte[] bytes) {
    return parse(bytes, ErrorReply.NOT_AN_INTEGER);
  }

  public static byte[] format(long value) {
    byte[] digits = new byte[length(value)];
    writeBackwards(value, digits, digits.length);
    return digits;
  }

  /** Writes the value at {@code offset} and returns the offset after it. */
  public static int write(long value, byte[] target, int offset) {
    int end = offset + length(value);
    writeBackwards(value, target, end);
    return end;
  }

  /** Adds, or throws Redis's overflow error. */
  public static long addExact(long value, long increment) {
    long sum = value + increment;
    if (((value ^ sum) & (increment ^ sum)) < 0) {
      throw new ErrorReply("ERR increment or decrement would overflow");
    }
    return sum;
  }

  // Works on the negative side, which has room for Long.MIN_VALUE.
  private static int length(long value) {
    long negative = value < 0 ? value : -value;
    int digits = 1;
    for (long bound = -10; digits < 19 && negative <= bound; bound *= 10) {
      digits++;
    }
    return value < 0 ? digits + 1 : digits;
  }

  private static void writeBackwards(long value, byte[] target, int end) {
    long rest = value < 0 ? value : -value;
    int position = end;
    do {
      target[--position] = (byte) ('0' - rest % 10);
      rest /= 10;
    } while (rest != 0);
    if (value < 0) {
      target[position - 1] = '-';
    }
  }

  /** Parses, and gives {@code Long.MIN_VALUE} for what is no number, as for that number itself. */
  public static long parseOrMin(byte[] bytes, int offset, int length) {
    boolean negative = length > 0 && bytes[offset] == '-';
    int start = negative ? offset + 1 : offset;
    int end = offset + length;
    if (start == end || end - start > 19 || (bytes[start] == '0' && length > 1)) {
      return Long.MIN_VALUE;
    }
    long value = 0;
    for (int i = start; i < end; i++) {
      int digit = bytes[i] - '0';
      if (digit < 0 || digit > 9) {
        return Long.MIN_VALUE;
      }
      value = value * 10 + digit;
    }
    // Nineteen digits fit 64 unsigned bits, so an overflow shows as a sign.
    if (value < 0) {
      return Long.MIN_VALUE;
    }
    return negative ? -value : value;
  }

  private static boolean isMin(byte[] bytes, int offset, int length) {
    return Arrays.equals(bytes, offset, offset + length, MIN_VALUE, 0, MIN_VALUE.length);
  }
}
