package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.value.NumberParser;
import java.util.Arrays;

/**
 * Matches a Lua pattern by backtracking. The pattern is read as matching goes, because Lua reports
 * a malformed item only if matching reaches it.
 */
final class PatternMatcher {
  private static final int FAILED = -1;
  private static final int MAX_CAPTURES = 32;
  private static final int UNFINISHED = -1;
  private static final int POSITION = -2;

  /** Matching recurses once for each of these in the pattern, at most. */
  private static final String CHOICE_POINTS = "()*+-?";

  private static final int MAX_DEPTH_ON_ANY_STACK = 40;
  private static final int MAX_DEPTH = 20_000;

  final byte[] subject;

  private final byte[] pattern;
  private final int patternEnd;
  private final boolean needsLargeStack;
  private LuaState state;

  /** The start and the length of each capture. */
  private int[] spans = {};

  private int captureCount;
  private int start;
  private int end;

  PatternMatcher(LuaState state, byte[] subject, byte[] pattern) {
    this.state = state;
    this.subject = subject;
    this.pattern = pattern;
    int length = 0;
    while (length < pattern.length && pattern[length] != 0) {
      length++;
    }
    this.patternEnd = length;
    this.needsLargeStack =
        length > MAX_DEPTH_ON_ANY_STACK && countChoicePoints(pattern) > MAX_DEPTH_ON_ANY_STACK;
    state.workOnBytes(length);
  }

  private static int countChoicePoints(byte[] pattern) {
    int count = 0;
    for (byte c : pattern) {
      count += CHOICE_POINTS.indexOf(c) >= 0 ? 1 : 0;
    }
    return count;
  }

  /** An iterator may be called from another coroutine than the one that made it. */
  void moveTo(LuaState caller) {
    state = caller;
  }

  boolean isAnchored() {
    return at(0) == '^';
  }

  /** Finds the first match at or after an offset. */
  boolean search(int from, boolean mayAnchor) {
    boolean anchored = mayAnchor && isAnchored();
    return needsLargeStack
        ? state.withLargeStack(() -> scan(from, anchored))
        : scan(from, anchored);
  }

  int start() {
    return start;
  }

  int end() {
    return end;
  }

  /** Where the search for the next match begins. */
  int resumeAt() {
    return end > start ? end : end + 1;
  }

  int captureCount() {
    return captureCount;
  }

  /** The captures as {@link Results}, or the whole match if there are none. */
  Object captures() {
    if (captureCount <= 1) {
      return capture(0);
    }
    Object[] values = new Object[captureCount];
    for (int i = 0; i < values.length; i++) {
      values[i] = capture(i);
    }
    return values;
  }

  Object capture(int index) {
    if (index >= captureCount) {
      if (index > 0) {
        throw state.error("invalid capture index");
      }
      return state.memory().copy(subject, start, end);
    }
    int from = spans[2 * index];
    int length = spans[2 * index + 1];
    if (length == UNFINISHED) {
      throw state.error("unfinished capture");
    }
    return length == POSITION
        ? (Object) (from + 1.0)
        : state.memory().copy(subject, from, from + length);
  }

  private boolean scan(int from, boolean anchored) {
    int firstEnd = anchored ? 0 : requiredClassEnd();
    for (start = from; start <= subject.length; start++) {
      if (firstEnd > 0 && !accepts(start, 0, firstEnd)) {
        state.work(1);
        continue;
      }
      captureCount = 0;
      end = match(start, anchored ? 1 : 0, 0);
      if (end != FAILED || anchored) {
        return end != FAILED;
      }
    }
    return false;
  }

  /**
   * The end of the first item, if every match must begin with a byte that it accepts; or else 0.
   */
  private int requiredClassEnd() {
    int escaped = at(0) == '%' ? at(1) : 0;
    if (patternEnd == 0
        || at(0) == '('
        || at(0) == ')'
        || at(0) == '$'
        || escaped == 'b'
        || escaped == 'f'
        || (escaped >= '0' && escaped <= '9')) {
      return 0;
    }
    int next = classEnd(0);
    return at(next) == '*' || at(next) == '?' || at(next) == '-' ? 0 : next;
  }

  /** Matches the rest of the pattern at an offset, and returns where the match ends. */
  private int match(int offset, int firstItem, int depth) {
    if (depth > MAX_DEPTH) {
      throw state.error("pattern too complex");
    }
    int here = offset;
    int item = firstItem;
    while (here != FAILED && item < patternEnd) {
      state.work(1);
      int c = at(item);
      int escaped = c == '%' ? at(item + 1) : 0;
      if (c == '(') {
        return openCapture(here, item, depth);
      } else if (c == ')') {
        return closeCapture(here, item, depth);
      } else if (c == '$' && item + 1 == patternEnd) {
        return here == subject.length ? here : FAILED;
      } else if (escaped == 'b') {
        here = balanced(here, at(item + 2), at(item + 3));
        item += 4;
      } else if (escaped == 'f') {
        if (at(item + 2) != '[') {
          throw state.error("missing '[' after '%f' in pattern");
        }
        int next = classEnd(item + 2);
        here =
            !inSet(byteAt(here - 1), item + 2, next) && inSet(byteAt(here), item + 2, next)
                ? here
                : FAILED;
        item = next;
      } else if (escaped >= '0' && escaped <= '9') {
        here = backReference(here, escaped - '1');
        item += 2;
      } else {
        int next = classEnd(item);
        int quantifier = at(next);
        if (quantifier == '*' || quantifier == '+' || quantifier == '?') {
          return greedy(here, item, next, depth);
        }
        if (quantifier == '-') {
          return lazy(here, item, next, depth);
        }
        here = accepts(here, item, next) ? here + 1 : FAILED;
        item = next;
      }
    }
    return here;
  }

  private int greedy(int here, int item, int quantifier, int depth) {
    int most = at(quantifier) == '?' ? 1 : Integer.MAX_VALUE;
    int least = at(quantifier) == '+' ? 1 : 0;
    int count = at(item) == '.' ? Math.min(most, subject.length - here) : 0;
    while (count < most && accepts(here + count, item, quantifier)) {
      count++;
    }
    state.work(count >>> 2);
    for (; count >= least; count--) {
      int matchEnd = match(here + count, quantifier + 1, depth + 1);
      if (matchEnd != FAILED) {
        return matchEnd;
      }
    }
    return FAILED;
  }

  private int lazy(int from, int item, int quantifier, int depth) {
    for (int here = from; ; here++) {
      int matchEnd = match(here, quantifier + 1, depth + 1);
      if (matchEnd != FAILED || !accepts(here, item, quantifier)) {
        return matchEnd;
      }
    }
  }

  private int openCapture(int here, int item, int depth) {
    if (captureCount == MAX_CAPTURES) {
      throw state.error("too many captures");
    }
    if (spans.length == 2 * captureCount) {
      spans = Arrays.copyOf(spans, spans.length + 8);
    }
    boolean position = at(item + 1) == ')';
    spans[2 * captureCount] = here;
    spans[2 * captureCount + 1] = position ? POSITION : UNFINISHED;
    captureCount++;
    int matchEnd = match(here, item + (position ? 2 : 1), depth + 1);
    if (matchEnd == FAILED) {
      captureCount--;
    }
    return matchEnd;
  }

  private int closeCapture(int here, int item, int depth) {
    int open = captureCount - 1;
    while (open >= 0 && spans[2 * open + 1] != UNFINISHED) {
      open--;
    }
    if (open < 0) {
      throw state.error("invalid pattern capture");
    }
    spans[2 * open + 1] = here - spans[2 * open];
    int matchEnd = match(here, item + 1, depth + 1);
    if (matchEnd == FAILED) {
      spans[2 * open + 1] = UNFINISHED;
    }
    return matchEnd;
  }

  private int balanced(int from, int open, int close) {
    if (open == 0 || close == 0) {
      throw state.error("unbalanced pattern");
    }
    if (byteAt(from) != open) {
      return FAILED;
    }
    int unclosed = 1;
    for (int here = from + 1; here < subject.length; here++) {
      unclosed += byteAt(here) == close ? -1 : byteAt(here) == open ? 1 : 0;
      if (unclosed == 0) {
        return here + 1;
      }
      state.work(1);
    }
    return FAILED;
  }

  private int backReference(int here, int index) {
    if (index < 0 || index >= captureCount || spans[2 * index + 1] == UNFINISHED) {
      throw state.error("invalid capture index");
    }
    int from = spans[2 * index];
    int length = spans[2 * index + 1];
    if (length == POSITION || length > subject.length - here) {
      return FAILED;
    }
    state.workOnBytes(length);
    return Arrays.equals(subject, from, from + length, subject, here, here + length)
        ? here + length
        : FAILED;
  }

  /** The offset after the character, class or set that begins at {@code item}. */
  private int classEnd(int item) {
    if (at(item) == '%') {
      if (item + 1 == patternEnd) {
        throw state.error("malformed pattern (ends with '%')");
      }
      return item + 2;
    }
    if (at(item) != '[') {
      return item + 1;
    }
    int position = at(item + 1) == '^' ? item + 2 : item + 1;
    do {
      if (position >= patternEnd) {
        throw state.error("malformed pattern (missing ']')");
      }
      position += at(position) == '%' ? 2 : 1;
    } while (at(position) != ']');
    state.workOnBytes(position - item);
    return position + 1;
  }

  private boolean accepts(int here, int item, int itemEnd) {
    if (here >= subject.length) {
      return false;
    }
    int c = byteAt(here);
    return switch (at(item)) {
      case '.' -> true;
      case '%' -> inClass(c, at(item + 1));
      case '[' -> inSet(c, item, itemEnd);
      default -> c == at(item);
    };
  }

  private boolean inSet(int c, int item, int itemEnd) {
    state.workOnBytes(itemEnd - item);
    boolean negated = at(item + 1) == '^';
    int position = negated ? item + 2 : item + 1;
    while (position < itemEnd - 1) {
      int first = at(position);
      boolean range = first != '%' && at(position + 1) == '-' && position + 2 < itemEnd - 1;
      if (first == '%'
          ? inClass(c, at(position + 1))
          : range ? first <= c && c <= at(position + 2) : first == c) {
        return !negated;
      }
      position += range ? 3 : first == '%' ? 2 : 1;
    }
    return negated;
  }

  private static boolean inClass(int c, int name) {
    boolean letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    boolean digit = c >= '0' && c <= '9';
    boolean wanted = name >= 'a';
    return switch (name | 0x20) {
      case 'a' -> letter == wanted;
      case 'c' -> (c < ' ' || c == 127) == wanted;
      case 'd' -> digit == wanted;
      case 'l' -> (letter && c >= 'a') == wanted;
      case 'p' -> (c > ' ' && c < 127 && !letter && !digit) == wanted;
      case 's' -> NumberParser.isSpace(c) == wanted;
      case 'u' -> (letter && c < 'a') == wanted;
      case 'w' -> (letter || digit) == wanted;
      case 'x' -> (digit || (letter && (c | 0x20) <= 'f')) == wanted;
      case 'z' -> (c == 0) == wanted;
      default -> c == name;
    };
  }

  private int at(int position) {
    return position < patternEnd ? pattern[position] & 0xff : 0;
  }

  private int byteAt(int offset) {
    return offset >= 0 && offset < subject.length ? subject[offset] & 0xff : 0;
  }
}
