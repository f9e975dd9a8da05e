package dev.millrace.broker.internal.lua.runtime;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.value.LuaString;
import org.jspecify.annotations.Nullable;

/** The {@code ..} operator. A chain of strings and numbers is joined with one allocation. */
public final class Concatenation {
  private static final LuaString CONCAT = LuaString.of("__concat");

  private Concatenation() {}

  public static @Nullable Object pair(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    if (a instanceof LuaString left && b instanceof LuaString right) {
      byte[] joined = allocate((long) left.length() + right.length(), state, site);
      System.arraycopy(left.bytes(), 0, joined, 0, left.length());
      System.arraycopy(right.bytes(), 0, joined, left.length(), right.length());
      return LuaString.wrap(joined);
    }
    return chain(Results.of(a, b), state, site);
  }

  /** Works from the right, as Lua does, and uses the array as scratch space. */
  public static @Nullable Object chain(@Nullable Object[] pieces, LuaState state, Site site) {
    int last = pieces.length - 1;
    while (last > 0) {
      Object a = pieces[last - 1];
      Object b = pieces[last];
      if (isText(a) && isText(b)) {
        last = joinRun(pieces, last, state, site);
      } else {
        state.site = site;
        Object handler = Arithmetic.handler(a, b, CONCAT, state);
        if (handler == null) {
          int culprit = isText(a) ? last : last - 1;
          throw state.typeError("concatenate", pieces[culprit], culprit);
        }
        pieces[--last] = Results.first(state.callBack(handler, a, b));
      }
    }
    return pieces[0];
  }

  /**
   * Joins the text that ends at {@code last} into the slot where it begins, and returns that slot.
   */
  private static int joinRun(@Nullable Object[] pieces, int last, LuaState state, Site site) {
    int first = last + 1;
    long length = 0;
    LuaString piece;
    while (first > 0 && (piece = Values.toLuaString(pieces[first - 1])) != null) {
      pieces[--first] = piece;
      length += piece.length();
    }
    byte[] joined = allocate(length, state, site);
    int offset = 0;
    for (int i = first; i <= last; i++) {
      byte[] bytes = ((LuaString) requireNonNull(pieces[i])).bytes();
      System.arraycopy(bytes, 0, joined, offset, bytes.length);
      offset += bytes.length;
    }
    pieces[first] = LuaString.wrap(joined);
    return first;
  }

  private static byte[] allocate(long length, LuaState state, Site site) {
    if (length > 256) {
      state.site = site;
      state.workOnBytes((int) length);
    }
    return state.memory().allocate(length);
  }

  private static boolean isText(@Nullable Object value) {
    return value instanceof LuaString || value instanceof Double;
  }
}
