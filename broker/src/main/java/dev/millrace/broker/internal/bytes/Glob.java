package dev.millrace.broker.internal.bytes;

/**
 * Redis's glob patterns: {@code *}, {@code ?}, {@code [a-z]}, {@code [^a]} and backslash escapes.
 * Only the latest star is ever retried, so a match takes at most pattern times text steps.
 */
public final class Glob {
  private static final int MISMATCH = -1;

  private Glob() {}

  public static boolean matches(byte[] pattern, byte[] text) {
    return matches(pattern, text, 0, text.length);
  }

  public static boolean matches(byte[] pattern, byte[] text, int offset, int length) {
    if (length == 0) {
      // As on Redis, where not even a star matches the empty string.
      return pattern.length == 0;
    }
    int end = offset + length;
    int inPattern = 0;
    int inText = offset;
    int afterStar = MISMATCH;
    int starEnd = 0;
    while (inText < end) {
      if (inPattern < pattern.length && pattern[inPattern] == '*') {
        afterStar = ++inPattern;
        starEnd = inText;
        if (afterStar == pattern.length) {
          return true;
        }
        continue;
      }
      int next = inPattern < pattern.length ? step(pattern, inPattern, text[inText]) : MISMATCH;
      if (next != MISMATCH) {
        inPattern = next;
        inText++;
      } else if (afterStar != MISMATCH) {
        inPattern = afterStar;
        inText = ++starEnd;
      } else {
        return false;
      }
    }
    while (inPattern < pattern.length && pattern[inPattern] == '*') {
      inPattern++;
    }
    return inPattern == pattern.length;
  }

  /** Whether this is a lone star, which {@code KEYS} and {@code SCAN} take as no filter at all. */
  public static boolean isLoneStar(byte[] pattern) {
    return pattern.length == 1 && pattern[0] == '*';
  }

  /** The position after the character class that opens at {@code start}. */
  public static int endOfClass(byte[] pattern, int start) {
    return Math.abs(scanClass(pattern, start, (byte) 0));
  }

  /** The position after the element at {@code position}, if that element accepts {@code actual}. */
  private static int step(byte[] pattern, int position, byte actual) {
    byte element = pattern[position];
    if (element == '[') {
      return Math.max(scanClass(pattern, position, actual), MISMATCH);
    }
    if (element == '\\' && position + 1 < pattern.length) {
      return pattern[position + 1] == actual ? position + 2 : MISMATCH;
    }
    return element == '?' || element == actual ? position + 1 : MISMATCH;
  }

  /** The position after the class, negated if the class does not accept {@code actual}. */
  private static int scanClass(byte[] pattern, int start, byte actual) {
    int position = start + 1;
    boolean negated = position < pattern.length && pattern[position] == '^';
    if (negated) {
      position++;
    }
    boolean found = false;
    while (position < pattern.length && pattern[position] != ']') {
      byte first = pattern[position];
      if (first == '\\' && position + 1 < pattern.length) {
        found |= pattern[position + 1] == actual;
        position += 2;
      } else if (position + 2 < pattern.length && pattern[position + 1] == '-') {
        byte last = pattern[position + 2];
        found |= actual >= Math.min(first, last) && actual <= Math.max(first, last);
        position += 3;
      } else {
        found |= first == actual;
        position++;
      }
    }
    int end = Math.min(position + 1, pattern.length);
    return found != negated ? end : -end;
  }
}
