package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaString;
import org.jspecify.annotations.Nullable;

/** The arithmetic operators on values of unknown type. The fast paths are kept small to inline. */
public final class Arithmetic {
  private static final LuaString ADD = LuaString.of("__add");
  private static final LuaString SUBTRACT = LuaString.of("__sub");
  private static final LuaString MULTIPLY = LuaString.of("__mul");
  private static final LuaString DIVIDE = LuaString.of("__div");
  private static final LuaString MODULO = LuaString.of("__mod");
  private static final LuaString POWER = LuaString.of("__pow");
  private static final LuaString NEGATE = LuaString.of("__unm");

  /** What x86-64 gives for an invalid operation, and C prints as "-nan". */
  private static final double INVALID = Double.longBitsToDouble(0xFFF8L << 48);

  private Arithmetic() {}

  public static @Nullable Object add(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return a instanceof Double x && b instanceof Double y
        ? (Object) (x + y)
        : coerce(a, b, '+', ADD, state, site);
  }

  public static @Nullable Object subtract(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return a instanceof Double x && b instanceof Double y
        ? (Object) (x - y)
        : coerce(a, b, '-', SUBTRACT, state, site);
  }

  public static @Nullable Object multiply(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return a instanceof Double x && b instanceof Double y
        ? (Object) (x * y)
        : coerce(a, b, '*', MULTIPLY, state, site);
  }

  public static @Nullable Object divide(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return a instanceof Double x && b instanceof Double y
        ? (Object) (x / y)
        : coerce(a, b, '/', DIVIDE, state, site);
  }

  public static @Nullable Object modulo(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return a instanceof Double x && b instanceof Double y
        ? (Object) floorModulo(x, y)
        : coerce(a, b, '%', MODULO, state, site);
  }

  public static @Nullable Object power(
      @Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    return coerce(a, b, '^', POWER, state, site);
  }

  public static @Nullable Object negate(@Nullable Object a, LuaState state, Site site) {
    return a instanceof Double x ? (Object) (-x) : coerce(a, a, '~', NEGATE, state, site);
  }

  public static double floorModulo(double a, double b) {
    return a - Math.floor(a / b) * b;
  }

  /** C's {@code pow}, which differs from Java's for a base of 1 or -1. */
  public static double pow(double base, double exponent) {
    if (base == 1 || (base == -1 && Double.isInfinite(exponent))) {
      return 1;
    }
    double result = Math.pow(base, exponent);
    return Double.isNaN(result) ? notANumber(base, exponent) : result;
  }

  /** The NaN that C gives for a function of these operands. Scripts can see its sign. */
  public static double notANumber(double a, double b) {
    return Double.isNaN(a) ? a : Double.isNaN(b) ? b : INVALID;
  }

  private static @Nullable Object coerce(
      @Nullable Object a,
      @Nullable Object b,
      char operator,
      LuaString event,
      LuaState state,
      Site site) {
    Double x = Values.toNumber(a);
    Double y = Values.toNumber(b);
    if (x != null && y != null) {
      return switch (operator) {
        case '+' -> x + y;
        case '-' -> x - y;
        case '*' -> x * y;
        case '/' -> x / y;
        case '%' -> floorModulo(x, y);
        case '^' -> pow(x, y);
        default -> -x;
      };
    }
    state.site = site;
    Object handler = handler(a, b, event, state);
    if (handler == null) {
      throw state.typeError("perform arithmetic on", x == null ? a : b, x == null ? 0 : 1);
    }
    return Results.first(state.callBack(handler, a, b));
  }

  static @Nullable Object handler(
      @Nullable Object a, @Nullable Object b, LuaString event, LuaState state) {
    Object handler = state.metamethod(a, event);
    return handler != null ? handler : state.metamethod(b, event);
  }
}
