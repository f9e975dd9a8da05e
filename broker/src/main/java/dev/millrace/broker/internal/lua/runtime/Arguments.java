package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.NumberParser;
import org.jspecify.annotations.Nullable;

/**
 * Checks the arguments of the running native function, with Lua's "bad argument" errors. Positions
 * count from 1. Call these before calling back into Lua.
 */
public final class Arguments {
  private Arguments() {}

  /** How many arguments were passed, trailing nils included. */
  public static int count(LuaState state) {
    return state.argumentCount;
  }

  /** Requires an argument, which may be nil. */
  public static void present(LuaState state, int position) {
    if (position > state.argumentCount) {
      throw bad(state, position, "value expected");
    }
  }

  public static LuaString string(LuaState state, @Nullable Object value, int position) {
    LuaString string = Values.toLuaString(value);
    if (string == null) {
      throw wrongType(state, value, position, "string");
    }
    return string;
  }

  public static double number(LuaState state, @Nullable Object value, int position) {
    Double number = Values.toNumber(value);
    if (number == null) {
      throw wrongType(state, value, position, "number");
    }
    return number;
  }

  /** A number cut to 64 bits. */
  public static long wideInteger(LuaState state, @Nullable Object value, int position) {
    return NumberParser.truncate(number(state, value, position));
  }

  public static long wideInteger(LuaState state, @Nullable Object value, int position, long ifNil) {
    return value == null ? ifNil : wideInteger(state, value, position);
  }

  /** A number cut to 32 bits. */
  public static int integer(LuaState state, @Nullable Object value, int position) {
    return (int) wideInteger(state, value, position);
  }

  public static int integer(LuaState state, @Nullable Object value, int position, int ifNil) {
    return value == null ? ifNil : integer(state, value, position);
  }

  public static LuaTable table(LuaState state, @Nullable Object value, int position) {
    if (value instanceof LuaTable table) {
      return table;
    }
    throw wrongType(state, value, position, "table");
  }

  public static LuaFunction function(LuaState state, @Nullable Object value, int position) {
    if (value instanceof LuaFunction function) {
      return function;
    }
    throw wrongType(state, value, position, "function");
  }

  public static LuaError wrongType(
      LuaState state, @Nullable Object value, int position, String expected) {
    Object found = position > state.argumentCount ? "no value" : Values.typeName(value);
    return bad(state, position, expected + " expected, got " + found);
  }

  public static LuaError bad(LuaState state, int position, String problem) {
    Site.Operand callee = state.site == null ? null : state.site.callee();
    String name = callee == null ? "?" : callee.name();
    int shown = callee != null && callee.kind().equals("method") ? position - 1 : position;
    return state.error(
        shown == 0 && position == 1
            ? "calling '" + name + "' on bad self (" + problem + ")"
            : "bad argument #" + shown + " to '" + name + "' (" + problem + ")");
  }
}
