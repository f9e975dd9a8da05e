package dev.millrace.broker.internal.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Arrays;

/** Doubles as Redis reads and prints scores. */
public final class Doubles {
  private static final double LARGEST_PRINTED_AS_INTEGER = 0x1p62;
  private static final int MAX_PRINTED_LENGTH = 32;
  private static final int MAX_PRINTED_TRAILING_ZEROS = 7;
  private static final int MAX_PLAIN_DIGITS = 18;
  private static final long LARGEST_EXACT_INTEGER = 1L << 53;

  private Doubles() {}

  /** Parses what C's {@code strtod} would, or throws {@code error} for NaN and what overflows. */
  public static double parse(byte[] bytes, String error) {
    double plain = parsePlain(bytes, 0);
    if (!Double.isNaN(plain)) {
      return plain;
    }
    FloatLiteral literal = scan(bytes, error);
    double value = valueOf(literal);
    if (literal.isOutOfRange(value)) {
      throw new ErrorReply(error);
    }
    return value;
  }

  public static double parse(byte[] bytes) {
    return parse(bytes, ErrorReply.NOT_A_FLOAT);
  }

  /** Parses the bound of a range, which unlike a score may be empty, indented or out of range. */
  public static double parseBound(byte[] bytes, int start, String error) {
    double plain = parsePlain(bytes, start);
    if (!Double.isNaN(plain)) {
      return plain;
    }
    String text = Bytes.excerpt(bytes, bytes.length).substring(start);
    return text.isEmpty() ? 0 : valueOf(scan(Bytes.of(text.stripLeading()), error));
  }

  /** Text that reads back as the same double; see {@link Decimal}. */
  public static byte[] format(double value) {
    long whole = (long) value;
    if ((double) whole == value && whole != 0 && Math.abs(value) <= LARGEST_PRINTED_AS_INTEGER) {
      return Longs.format(whole);
    }
    if (Double.isNaN(value)) {
      return Bytes.of("nan");
    }
    boolean negative = Double.compare(value, 0) < 0;
    if (value == 0) {
      return Bytes.of(negative ? "-0" : "0");
    }
    if (Double.isInfinite(value)) {
      return Bytes.of(negative ? "-inf" : "inf");
    }
    byte[] text = new byte[MAX_PRINTED_LENGTH];
    text[0] = '-';
    return Arrays.copyOf(text, layOut(Decimal.of(Math.abs(value)), text, negative ? 1 : 0));
  }

  /** Reads the usual forms without allocating: a short decimal or {@code inf}. Otherwise NaN. */
  private static double parsePlain(byte[] bytes, int start) {
    boolean negative = start < bytes.length && bytes[start] == '-';
    int first = negative || (start < bytes.length && bytes[start] == '+') ? start + 1 : start;
    int length = bytes.length - first;
    if (length == 3 && bytes[first] == 'i' && bytes[first + 1] == 'n' && bytes[first + 2] == 'f') {
      return negative ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY;
    }
    double magnitude = parseUnsigned(bytes, first, length);
    return negative ? -magnitude : magnitude;
  }

  private static double parseUnsigned(byte[] bytes, int first, int length) {
    if (length > MAX_PRINTED_LENGTH) {
      return Double.NaN;
    }
    long digits = 0;
    double divisor = 1;
    int points = 0;
    for (int i = first; i < bytes.length; i++) {
      if (bytes[i] >= '0' && bytes[i] <= '9') {
        digits = digits * 10 + (bytes[i] - '0');
        if (points > 0) {
          divisor *= 10;
        }
      } else if (bytes[i] != '.' || ++points > 1) {
        return Double.NaN;
      }
    }
    if (length == points) {
      return Double.NaN;
    }
    // One conversion, or one division of exact numbers, rounds correctly.
    return length - points <= MAX_PLAIN_DIGITS && (points == 0 || digits <= LARGEST_EXACT_INTEGER)
        ? (double) digits / divisor
        : NumberInput.parseDouble(new String(bytes, first, length, ISO_8859_1), true);
  }

  private static FloatLiteral scan(byte[] bytes, String error) {
    FloatLiteral literal = FloatLiteral.scan(bytes);
    if (literal == null) {
      throw new ErrorReply(error);
    }
    return literal;
  }

  /** The nearest double, which is infinite or zero if the literal is out of range. */
  private static double valueOf(FloatLiteral literal) {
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

  /** Writes a number from {@code start} on, and returns the offset after it. */
  private static int layOut(Decimal number, byte[] text, int start) {
    int end = Longs.write(number.digits(), text, start);
    int exponent = number.exponent();
    if (exponent >= 0 && exponent <= MAX_PRINTED_TRAILING_ZEROS) {
      return insert(text, end, end, '0', exponent);
    }
    int leadingExponent = end - start - 1 + exponent;
    if (exponent < 0 && (exponent > -7 || Math.abs(leadingExponent) < 4)) {
      end = insert(text, start, end, '0', Math.max(-leadingExponent, 0));
      return insert(text, end + exponent, end, '.', 1);
    }
    end = insert(text, start + 1, end, '.', end - start > 1 ? 1 : 0);
    text[end++] = 'e';
    text[end++] = (byte) (leadingExponent < 0 ? '-' : '+');
    return Longs.write(Math.abs(leadingExponent), text, end);
  }

  /**
   * Inserts a character some times into text that runs up to {@code end}, and gives its new end.
   */
  private static int insert(byte[] text, int position, int end, char character, int times) {
    System.arraycopy(text, position, text, position + times, end - position);
    Arrays.fill(text, position, position + times, (byte) character);
    return end + times;
  }
}
