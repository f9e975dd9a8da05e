package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.LuaString;
import org.jspecify.annotations.Nullable;

/** The {@code string} table. */
final class StringLibrary {
  private StringLibrary() {}

  static void install(Library library) {
    library.fixed("len", (state, text, b, c) -> (double) Arguments.string(state, text, 1).length());
    library.fixed("sub", StringLibrary::substring);
    library.fixed("byte", StringLibrary::codes);
    library.variadic("char", StringLibrary::fromCodes);
    library.fixed("lower", (state, text, b, c) -> switchCase(state, text, 'A', 'Z'));
    library.fixed("upper", (state, text, b, c) -> switchCase(state, text, 'a', 'z'));
    library.fixed(
        "rep",
        (state, text, count, c) ->
            repeat(
                state,
                Arguments.string(state, text, 1).bytes(),
                Arguments.integer(state, count, 2)));
    library.fixed(
        "reverse", (state, text, b, c) -> reverse(state, Arguments.string(state, text, 1).bytes()));
    library.variadic(
        "format", (state, arguments) -> new StringFormatter(state, arguments).format());
    library.fixed(
        "dump",
        (state, function, b, c) -> {
          Arguments.function(state, function, 1);
          // There is no Lua bytecode here, and Redis would not load it either.
          throw state.error("unable to dump given function");
        });
    PatternFunctions.install(library);
  }

  /** A position from 1, where a negative one counts from the end. Never below 0. */
  static long absolute(long position, int length) {
    return Math.max(position < 0 ? position + length + 1 : position, 0);
  }

  private static Object substring(
      LuaState state, @Nullable Object subject, @Nullable Object from, @Nullable Object to) {
    LuaString text = Arguments.string(state, subject, 1);
    long first = Math.max(absolute(Arguments.wideInteger(state, from, 2), text.length()), 1);
    long last =
        Math.min(absolute(Arguments.wideInteger(state, to, 3, -1), text.length()), text.length());
    if (first > last) {
      return LuaString.EMPTY;
    }
    state.workOnBytes((int) (last - first));
    return state.memory().copy(text.bytes(), (int) first - 1, (int) last);
  }

  private static Object codes(
      LuaState state, @Nullable Object subject, @Nullable Object from, @Nullable Object to) {
    byte[] text = Arguments.string(state, subject, 1).bytes();
    long start = absolute(Arguments.wideInteger(state, from, 2, 1), text.length);
    long last =
        Math.min(absolute(Arguments.wideInteger(state, to, 3, start), text.length), text.length);
    long first = Math.max(start, 1);
    if (first >= last) {
      return first > last ? Results.NONE : (Object) (double) (text[(int) first - 1] & 0xff);
    }
    if (last - first + Arguments.count(state) >= LuaState.MAX_RESULTS) {
      throw state.error("stack overflow (string slice too long)");
    }
    Object[] codes = new Object[(int) (last - first) + 1];
    for (int i = 0; i < codes.length; i++) {
      codes[i] = (double) (text[(int) first - 1 + i] & 0xff);
    }
    state.work(codes.length);
    state.memory().charge(codes, 20L * codes.length);
    return codes;
  }

  private static Object fromCodes(LuaState state, @Nullable Object[] arguments) {
    byte[] text = state.memory().allocate(arguments.length);
    for (int i = 0; i < text.length; i++) {
      int code = Arguments.integer(state, arguments[i], i + 1);
      if (code < 0 || code > 0xff) {
        throw Arguments.bad(state, i + 1, "invalid value");
      }
      text[i] = (byte) code;
    }
    return LuaString.wrap(text);
  }

  private static Object switchCase(
      LuaState state, @Nullable Object subject, char first, char last) {
    byte[] text = Arguments.string(state, subject, 1).bytes();
    byte[] result = allocate(state, text.length);
    for (int i = 0; i < text.length; i++) {
      result[i] = text[i] >= first && text[i] <= last ? (byte) (text[i] ^ 0x20) : text[i];
    }
    return LuaString.wrap(result);
  }

  private static Object reverse(LuaState state, byte[] text) {
    byte[] result = allocate(state, text.length);
    for (int i = 0; i < text.length; i++) {
      result[i] = text[text.length - 1 - i];
    }
    return LuaString.wrap(result);
  }

  private static Object repeat(LuaState state, byte[] text, int count) {
    if (count <= 0) {
      return LuaString.EMPTY;
    }
    byte[] result = allocate(state, (long) text.length * count);
    System.arraycopy(text, 0, result, 0, text.length);
    for (int filled = text.length; filled < result.length; filled *= 2) {
      System.arraycopy(result, 0, result, filled, Math.min(filled, result.length - filled));
    }
    return LuaString.wrap(result);
  }

  private static byte[] allocate(LuaState state, long length) {
    byte[] bytes = state.memory().allocate(length);
    state.workOnBytes(bytes.length);
    return bytes;
  }
}
