package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.HexFormat;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The {@code bit} table: LuaBitOp's operations on signed 32-bit integers. */
final class BitLibrary {
  /** Adding this rounds a number to an integer in the low bits of the sum. */
  private static final double ROUNDING_BIAS = 0x1.8p52;

  private BitLibrary() {}

  static void install(Library library) {
    library.fixed("tobit", (state, x, b, c) -> (double) bits(state, x, 1));
    library.fixed("bnot", (state, x, b, c) -> (double) ~bits(state, x, 1));
    library.fixed("bswap", (state, x, b, c) -> (double) Integer.reverseBytes(bits(state, x, 1)));
    library.variadic("band", (state, arguments) -> fold(state, arguments, '&'));
    library.variadic("bor", (state, arguments) -> fold(state, arguments, '|'));
    library.variadic("bxor", (state, arguments) -> fold(state, arguments, '^'));
    library.fixed("lshift", (state, x, n, c) -> (double) (bits(state, x, 1) << bits(state, n, 2)));
    library.fixed("rshift", (state, x, n, c) -> (double) (bits(state, x, 1) >>> bits(state, n, 2)));
    library.fixed("arshift", (state, x, n, c) -> (double) (bits(state, x, 1) >> bits(state, n, 2)));
    library.fixed(
        "rol",
        (state, x, n, c) -> (double) Integer.rotateLeft(bits(state, x, 1), bits(state, n, 2)));
    library.fixed(
        "ror",
        (state, x, n, c) -> (double) Integer.rotateRight(bits(state, x, 1), bits(state, n, 2)));
    library.fixed(
        "tohex",
        (state, x, n, c) ->
            hex(bits(state, x, 1), Arguments.count(state) < 2 ? 8 : bits(state, n, 2)));
  }

  private static int bits(LuaState state, @Nullable Object value, int position) {
    return (int)
        Double.doubleToRawLongBits(Arguments.number(state, value, position) + ROUNDING_BIAS);
  }

  private static double fold(LuaState state, @Nullable Object[] arguments, char operator) {
    int result = bits(state, Results.at(arguments, 0), 1);
    for (int position = arguments.length; position > 1; position--) {
      int operand = bits(state, arguments[position - 1], position);
      result =
          operator == '&'
              ? result & operand
              : operator == '|' ? result | operand : result ^ operand;
    }
    return result;
  }

  private static LuaString hex(int value, int digits) {
    String text = HexFormat.of().toHexDigits(value, (int) Math.min(8, Math.abs((long) digits)));
    return LuaString.of(digits < 0 ? text.toUpperCase(Locale.ROOT) : text);
  }
}
