package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Arithmetic;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code math} table. Its random numbers are those of POSIX {@code lrand48}, as on Redis. */
final class MathLibrary {
  private static final double RADIANS_PER_DEGREE = Math.PI / 180;
  private static final long SEED_LOW_BITS = 0x330E;

  private long randomState = (0x1234ABCDL << 16) | SEED_LOW_BITS;

  void install(Library library) {
    library.table().put("pi", Math.PI);
    library.table().put("huge", Double.POSITIVE_INFINITY);
    library.fixed("floor", (state, x, b, c) -> Math.floor(Arguments.number(state, x, 1)));
    library.fixed("ceil", (state, x, b, c) -> Math.ceil(Arguments.number(state, x, 1)));
    library.fixed("abs", (state, x, b, c) -> Math.abs(Arguments.number(state, x, 1)));
    for (String name :
        List.of(
            "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh",
            "cosh", "tanh", "deg", "rad")) {
      library.fixed(name, (state, x, b, c) -> unary(name, Arguments.number(state, x, 1)));
    }
    for (String name : List.of("pow", "atan2", "fmod")) {
      library.fixed(
          name,
          (state, x, y, c) -> {
            // Lua checks the second argument first.
            double second = Arguments.number(state, y, 2);
            return binary(name, Arguments.number(state, x, 1), second);
          });
    }
    library.table().put("mod", library.table().get(LuaString.of("fmod")));
    library.fixed(
        "ldexp",
        (state, x, exponent, c) -> {
          int shift = Arguments.integer(state, exponent, 2);
          return Math.scalb(Arguments.number(state, x, 1), shift);
        });
    library.fixed("frexp", (state, x, b, c) -> frexp(Arguments.number(state, x, 1)));
    library.fixed("modf", (state, x, b, c) -> modf(Arguments.number(state, x, 1)));
    library.variadic("min", (state, arguments) -> extreme(state, arguments, -1));
    library.variadic("max", (state, arguments) -> extreme(state, arguments, 1));
    library.fixed("random", (state, a, b, c) -> random(state, a, b));
    library.fixed(
        "randomseed",
        (state, seed, b, c) -> {
          randomState = ((long) Arguments.integer(state, seed, 1) << 16) | SEED_LOW_BITS;
          return Results.NONE;
        });
  }

  private static double unary(String name, double x) {
    double result =
        switch (name) {
          case "sqrt" -> Math.sqrt(x);
          case "exp" -> Math.exp(x);
          case "log" -> Math.log(x);
          case "log10" -> Math.log10(x);
          case "sin" -> Math.sin(x);
          case "cos" -> Math.cos(x);
          case "tan" -> Math.tan(x);
          case "asin" -> Math.asin(x);
          case "acos" -> Math.acos(x);
          case "atan" -> Math.atan(x);
          case "sinh" -> Math.sinh(x);
          case "cosh" -> Math.cosh(x);
          case "tanh" -> Math.tanh(x);
          case "deg" -> x / RADIANS_PER_DEGREE;
          default -> x * RADIANS_PER_DEGREE;
        };
    if (!Double.isNaN(result)) {
      return result;
    }
    boolean unsigned =
        !Double.isNaN(x) && (name.equals("asin") || name.equals("acos") || name.startsWith("log"));
    return unsigned ? Double.NaN : Arithmetic.notANumber(x, x);
  }

  private static double binary(String name, double x, double y) {
    double result =
        switch (name) {
          case "pow" -> Arithmetic.pow(x, y);
          case "atan2" -> Math.atan2(x, y);
          default -> x % y;
        };
    return Double.isNaN(result) ? Arithmetic.notANumber(x, y) : result;
  }

  private static Object frexp(double x) {
    if (x == 0 || !Double.isFinite(x)) {
      return Results.of(x, 0.0);
    }
    int boost = Math.abs(x) < Double.MIN_NORMAL ? 64 : 0;
    int exponent = Math.getExponent(Math.scalb(x, boost)) - boost + 1;
    return Results.of(Math.scalb(x, -exponent), (double) exponent);
  }

  private static Object modf(double x) {
    double whole = x < 0 ? Math.ceil(x) : Math.floor(x);
    return Results.of(whole, Math.copySign(Double.isInfinite(x) ? 0 : x - whole, x));
  }

  private static double extreme(LuaState state, @Nullable Object[] arguments, int sign) {
    double best = Arguments.number(state, Results.at(arguments, 0), 1);
    for (int i = 1; i < arguments.length; i++) {
      double candidate = Arguments.number(state, arguments[i], i + 1);
      if (candidate * sign > best * sign) {
        best = candidate;
      }
    }
    return best;
  }

  private double random(LuaState state, @Nullable Object a, @Nullable Object b) {
    randomState = (randomState * 0x5DEECE66DL + 0xB) & ((1L << 48) - 1);
    double fraction = (double) ((randomState >>> 17) % Integer.MAX_VALUE) / Integer.MAX_VALUE;
    int count = Arguments.count(state);
    if (count == 0) {
      return fraction;
    }
    if (count > 2) {
      throw state.error("wrong number of arguments");
    }
    int low = count == 1 ? 1 : Arguments.integer(state, a, 1);
    int high = Arguments.integer(state, count == 1 ? a : b, count);
    if (low > high) {
      throw Arguments.bad(state, count, "interval is empty");
    }
    int span = high - low + 1;
    return Math.floor(fraction * span) + low;
  }
}
