package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/** The comparison operators on values of unknown type. A null site means native code. */
public final class Comparison {
  private static final LuaString EQUAL = LuaString.of("__eq");
  private static final LuaString LESS = LuaString.of("__lt");
  private static final LuaString LESS_OR_EQUAL = LuaString.of("__le");

  private Comparison() {}

  public static boolean equal(@Nullable Object a, @Nullable Object b, LuaState state, Site site) {
    if (Values.rawEquals(a, b)) {
      return true;
    }
    Object handler =
        a instanceof LuaTable && b instanceof LuaTable ? sharedHandler(a, b, EQUAL, state) : null;
    return handler != null && test(handler, a, b, state, site);
  }

  public static boolean equalsNumber(@Nullable Object a, double b) {
    return a instanceof Double number && number == b;
  }

  public static boolean less(
      @Nullable Object a, @Nullable Object b, LuaState state, @Nullable Site site) {
    return (a instanceof Double x && b instanceof Double y)
        ? x < y
        : order(a, b, false, state, site);
  }

  public static boolean lessOrEqual(
      @Nullable Object a, @Nullable Object b, LuaState state, @Nullable Site site) {
    return (a instanceof Double x && b instanceof Double y)
        ? x <= y
        : order(a, b, true, state, site);
  }

  private static boolean order(
      @Nullable Object a,
      @Nullable Object b,
      boolean orEqual,
      LuaState state,
      @Nullable Site site) {
    if (a instanceof LuaString x && b instanceof LuaString y) {
      state.workOnBytes(Math.min(x.length(), y.length()));
      return x.compareTo(y) < (orEqual ? 1 : 0);
    }
    LuaString typeOfA = Values.typeName(a);
    LuaString typeOfB = Values.typeName(b);
    if (typeOfA.equals(typeOfB)) {
      Object handler = sharedHandler(a, b, orEqual ? LESS_OR_EQUAL : LESS, state);
      if (handler != null) {
        return test(handler, a, b, state, site);
      }
      handler = orEqual ? sharedHandler(b, a, LESS, state) : null;
      if (handler != null) {
        return !test(handler, b, a, state, site);
      }
    }
    // Lua tells types apart by their third letter here, so "string" and "thread" count as one.
    String message =
        typeOfA.bytes()[2] == typeOfB.bytes()[2]
            ? "attempt to compare two " + typeOfA + " values"
            : "attempt to compare " + typeOfA + " with " + typeOfB;
    if (site == null) {
      throw LuaError.withMessage(message);
    }
    state.site = site;
    throw state.error(message);
  }

  private static @Nullable Object sharedHandler(
      @Nullable Object a, @Nullable Object b, LuaString event, LuaState state) {
    Object handler = state.metamethod(a, event);
    return handler != null && Values.rawEquals(handler, state.metamethod(b, event))
        ? handler
        : null;
  }

  private static boolean test(
      Object handler, @Nullable Object a, @Nullable Object b, LuaState state, @Nullable Site site) {
    if (site == null) {
      return Values.isTrue(Results.first(state.call(handler, a, b)));
    }
    state.site = site;
    return Values.isTrue(Results.first(state.callBack(handler, a, b)));
  }
}
