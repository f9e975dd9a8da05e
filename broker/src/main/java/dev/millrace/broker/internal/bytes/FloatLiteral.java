package dev.millrace.broker.internal.bytes;

import org.jspecify.annotations.Nullable;

/**
 * A number in the syntax of C's {@code strtod}, without NaN or surrounding space.
 *
 * @param digits the significand with its point removed and no leading zero; "0" for zero
 * @param exponent the power that scales the digits: of ten, or of two for hexadecimal
 */
public record FloatLiteral(boolean negative, Form form, String digits, int exponent) {
  /** Far beyond any float's range, yet safe to add to. */
  private static final int EXPONENT_LIMIT = 1_000_000_000;

  /** How the number is written. */
  public enum Form {
    DECIMAL,
    HEXADECIMAL,
    INFINITY
  }

  /** Null unless the whole of {@code bytes} is one number. */
  public static @Nullable FloatLiteral scan(byte[] bytes) {
    String text = Bytes.text(bytes);
    boolean negative = text.startsWith("-");
    String unsigned = negative || text.startsWith("+") ? text.substring(1) : text;
    if (unsigned.equalsIgnoreCase("inf") || unsigned.equalsIgnoreCase("infinity")) {
      return new FloatLiteral(negative, Form.INFINITY, "1", 0);
    }
    return unsigned.regionMatches(true, 0, "0x", 0, 2)
        ? scanFinite(negative, Form.HEXADECIMAL, unsigned.substring(2))
        : scanFinite(negative, Form.DECIMAL, unsigned);
  }

  public boolean isZero() {
    return digits.equals("0");
  }

  /** Whether rounding to {@code rounded} overflowed, or underflowed all the way to zero. */
  public boolean isOutOfRange(double rounded) {
    return form != Form.INFINITY && (Double.isInfinite(rounded) || (rounded == 0 && !isZero()));
  }

  private static @Nullable FloatLiteral scanFinite(boolean negative, Form form, String text) {
    boolean hexadecimal = form == Form.HEXADECIMAL;
    StringBuilder digits = new StringBuilder();
    boolean sawDigit = false;
    boolean sawPoint = false;
    long exponent = 0;
    int position = 0;
    for (; position < text.length(); position++) {
      char next = text.charAt(position);
      if (next == '.' && !sawPoint) {
        sawPoint = true;
      } else if (Character.digit(next, hexadecimal ? 16 : 10) >= 0) {
        sawDigit = true;
        if (next != '0' || !digits.isEmpty()) {
          digits.append(next);
        }
        if (sawPoint) {
          exponent -= hexadecimal ? 4 : 1;
        }
      } else {
        break;
      }
    }
    if (position < text.length()) {
      boolean marked = Character.toLowerCase(text.charAt(position)) == (hexadecimal ? 'p' : 'e');
      Integer written = marked ? scanExponent(text.substring(position + 1)) : null;
      if (written == null) {
        return null;
      }
      exponent += written;
    }
    if (!sawDigit) {
      return null;
    }
    return digits.isEmpty()
        ? new FloatLiteral(negative, form, "0", 0)
        : new FloatLiteral(
            negative, form, digits.toString(), (int) Math.max(exponent, -EXPONENT_LIMIT));
  }

  private static @Nullable Integer scanExponent(String text) {
    boolean negative = text.startsWith("-");
    int start = negative || text.startsWith("+") ? 1 : 0;
    long value = 0;
    for (int i = start; i < text.length(); i++) {
      int digit = Character.digit(text.charAt(i), 10);
      if (digit < 0) {
        return null;
      }
      value = Math.min(value * 10 + digit, EXPONENT_LIMIT);
    }
    return start == text.length() ? null : (int) (negative ? -value : value);
  }
}
