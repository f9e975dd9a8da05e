package dev.millrace.broker.internal.lua.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;

/** Reads numbers as C's {@code strtod} does. An instance serves one thread. */
public final class NumberParser {
  private static final int EXACT_DIGITS = 15;

  private final byte[] text;
  private int end;

  public NumberParser(byte[] text) {
    this.text = text;
  }

  /** The number that the whole text spells, spaces around it aside, or null. */
  public static @Nullable Double parse(byte[] text) {
    NumberParser parser = new NumberParser(text);
    int start = parser.skipSpaces(0);
    double value = parser.read(start);
    return parser.end > start && parser.at(parser.skipSpaces(parser.end)) == 0 ? value : null;
  }

  /** C's {@code isspace}. */
  public static boolean isSpace(int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
  }

  /** C's cast to a 64-bit integer on x86-64, where all that does not fit is the least value. */
  public static long truncate(double number) {
    return number < 0x1p63 ? (long) number : Long.MIN_VALUE;
  }

  /** C's cast to an unsigned 64-bit integer on x86-64. */
  public static long truncateUnsigned(double number) {
    return number >= 0x1p63 ? truncate(number - 0x1p63) ^ Long.MIN_VALUE : truncate(number);
  }

  public static double unsignedToDouble(long bits) {
    return bits >= 0 ? (double) bits : 2 * (double) ((bits >>> 1) | (bits & 1));
  }

  /** As {@link #parse}, for an integer as C's {@code strtoul} reads it: a negative one wraps. */
  public static @Nullable Double parseUnsigned(byte[] text, int radix) {
    NumberParser parser = new NumberParser(text);
    int start = parser.skipSpaces(0);
    boolean negative = parser.at(start) == '-';
    start += negative || parser.at(start) == '+' ? 1 : 0;
    start += radix == 16 && parser.at(start) == '0' && parser.hasWord(start + 1, "x") ? 2 : 0;
    int end = parser.skipDigits(start, radix);
    if (end == start || parser.at(parser.skipSpaces(end)) != 0) {
      return null;
    }
    try {
      long value = Long.parseUnsignedLong(new String(text, start, end - start, ISO_8859_1), radix);
      return unsignedToDouble(negative ? -value : value);
    } catch (NumberFormatException tooLarge) {
      return 0x1p64;
    }
  }

  /** Where the last {@link #read} stopped: at its start, if there was no number. */
  public int end() {
    return end;
  }

  /** Reads the longest number that begins at {@code start}. */
  public double read(int start) {
    end = start;
    boolean negative = at(start) == '-';
    int from = negative || at(start) == '+' ? start + 1 : start;
    double magnitude;
    if (at(from) == '0' && hasWord(from + 1, "x") && startsDigits(from + 2, 16)) {
      magnitude = readHexadecimal(from);
    } else if (startsDigits(from, 10)) {
      magnitude = readDecimal(from);
    } else if (hasWord(from, "inf")) {
      end = from + (hasWord(from, "infinity") ? 8 : 3);
      magnitude = Double.POSITIVE_INFINITY;
    } else if (hasWord(from, "nan")) {
      end = from + 3;
      magnitude = Double.NaN;
    } else {
      return 0;
    }
    return negative ? -magnitude : magnitude;
  }

  private double readDecimal(int from) {
    long mantissa = 0;
    int digits = 0;
    int point = -1;
    int position = from;
    for (; ; position++) {
      int c = at(position);
      if (c >= '0' && c <= '9') {
        mantissa = mantissa * 10 + (c - '0');
        digits++;
      } else if (c == '.' && point < 0) {
        point = digits;
      } else {
        break;
      }
    }
    end = skipExponent(position, "e");
    if (end > position || digits > EXACT_DIGITS) {
      return Double.parseDouble(new String(text, from, end - from, ISO_8859_1));
    }
    return point < 0 ? (double) mantissa : mantissa / NumberFormat.POWERS_OF_TEN[digits - point];
  }

  private double readHexadecimal(int from) {
    int position = skipDigits(from + 2, 16);
    if (at(position) == '.') {
      position = skipDigits(position + 1, 16);
    }
    end = skipExponent(position, "p");
    String literal = new String(text, from, end - from, ISO_8859_1);
    return Double.parseDouble(end > position ? literal : literal + "p0");
  }

  private int skipExponent(int position, String marker) {
    if (!hasWord(position, marker)) {
      return position;
    }
    int digits = at(position + 1) == '+' || at(position + 1) == '-' ? position + 2 : position + 1;
    int after = skipDigits(digits, 10);
    return after > digits ? after : position;
  }

  private boolean startsDigits(int position, int radix) {
    return Character.digit(at(at(position) == '.' ? position + 1 : position), radix) >= 0;
  }

  private int skipDigits(int from, int radix) {
    int position = from;
    while (Character.digit(at(position), radix) >= 0) {
      position++;
    }
    return position;
  }

  private int skipSpaces(int from) {
    int position = from;
    while (isSpace(at(position))) {
      position++;
    }
    return position;
  }

  /** Whether the text has this word at the position, in either case. */
  public boolean hasWord(int position, String lowerCase) {
    for (int i = 0; i < lowerCase.length(); i++) {
      if ((at(position + i) | 0x20) != lowerCase.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  private int at(int position) {
    return position < text.length ? text[position] & 0xff : 0;
  }
}
