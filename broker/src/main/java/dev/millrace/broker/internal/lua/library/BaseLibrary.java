package dev.millrace.broker.internal.lua.library;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Calls;
import dev.millrace.broker.internal.lua.runtime.ForLoop;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.LuaUserdata;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import dev.millrace.broker.internal.lua.value.NumberParser;
import org.jspecify.annotations.Nullable;

/** The global functions. */
final class BaseLibrary {
  private static final LuaString PROTECTED = LuaString.of("__metatable");
  private static final LuaString TO_STRING = LuaString.of("__tostring");
  private static final LuaString ERR = LuaString.of("err");
  private static final Double ZERO = 0.0;

  private BaseLibrary() {}

  static void install(Library library) {
    library.text("_VERSION", "Lua 5.1");
    library.table().put("next", ForLoop.NEXT);
    library.variadic("assert", BaseLibrary::check);
    library.fixed(
        "error",
        (state, value, level, c) -> {
          throw positioned(state, value, Arguments.integer(state, level, 2, 1));
        });
    library.variadic("pcall", BaseLibrary::pcall);
    library.fixed("xpcall", (state, function, handler, c) -> xpcall(state, function, handler));
    library.variadic("select", BaseLibrary::select);
    library.fixed("unpack", BaseLibrary::unpack);
    library.fixed(
        "type",
        (state, value, b, c) -> {
          Arguments.present(state, 1);
          return Values.typeName(value);
        });
    library.fixed("tonumber", (state, value, base, c) -> toNumber(state, value, base));
    library.fixed("tostring", (state, value, b, c) -> toText(state, value));
    library.fixed(
        "pairs",
        (state, table, b, c) ->
            Results.of(ForLoop.PAIRS_STEP, Arguments.table(state, table, 1), null));
    library.fixed(
        "ipairs",
        (state, table, b, c) ->
            Results.of(ForLoop.IPAIRS_STEP, Arguments.table(state, table, 1), ZERO));
    library.fixed("getmetatable", (state, value, b, c) -> getMetatable(state, value));
    library.fixed(
        "setmetatable", (state, table, metatable, c) -> setMetatable(state, table, metatable));
    library.fixed(
        "rawequal",
        (state, a, b, c) -> {
          Arguments.present(state, 1);
          Arguments.present(state, 2);
          return Values.rawEquals(a, b);
        });
    library.fixed(
        "rawget",
        (state, subject, key, c) -> {
          LuaTable table = Arguments.table(state, subject, 1);
          Arguments.present(state, 2);
          return table.get(key);
        });
    library.fixed("rawset", BaseLibrary::rawSet);
  }

  /** An error with this value, and if that is text, the position of a stack level before it. */
  static LuaError positioned(LuaState state, @Nullable Object value, int level) {
    LuaString message = Values.toLuaString(value);
    if (message == null || level <= 0) {
      return LuaError.withValue(value);
    }
    ByteBuilder text = new ByteBuilder(state.memory());
    text.append(state.position(level));
    text.append(message.bytes());
    return LuaError.withValue(text.build());
  }

  /** What {@code pcall} returns for results or a {@link LuaError}. */
  static Object withStatus(LuaState state, @Nullable Object outcome) {
    return outcome instanceof LuaError error
        ? Results.of(false, error.value())
        : Calls.spread(Results.of(true), outcome, state);
  }

  private static Object check(LuaState state, @Nullable Object[] arguments) {
    Arguments.present(state, 1);
    if (Values.isTrue(arguments[0])) {
      return arguments;
    }
    Object message = Results.at(arguments, 1);
    throw state.error(
        message == null ? "assertion failed!" : Arguments.string(state, message, 2).toCString());
  }

  private static Object pcall(LuaState state, @Nullable Object[] arguments) {
    Object outcome = state.protectedCall(Results.at(arguments, 0), Results.from(arguments, 1));
    // Redis raises a command's error as a table, and its pcall hands back only the text. For any
    // other table it returns the field too, as a third result.
    if (outcome instanceof LuaError error && error.value() instanceof LuaTable table) {
      Object text = Indexing.getField(table, ERR, state, null);
      return Values.toLuaString(text) != null
          ? Results.of(false, text)
          : new @Nullable Object[] {false, table, text};
    }
    return withStatus(state, outcome);
  }

  /** With no debug library, a handler cannot tell that the stack has already been unwound. */
  private static Object xpcall(
      LuaState state, @Nullable Object function, @Nullable Object handler) {
    Arguments.present(state, 2);
    Object outcome = state.protectedCall(function);
    if (!(outcome instanceof LuaError)) {
      return withStatus(state, outcome);
    }
    // An error in the handler goes to the handler again, until Lua runs out of nested calls.
    for (int attempts = 0; attempts < 200 && handler instanceof LuaFunction; attempts++) {
      outcome =
          state.protectedCall(handler, Results.of(((LuaError) requireNonNull(outcome)).value()));
      if (!(outcome instanceof LuaError)) {
        return Results.of(false, Results.first(outcome));
      }
    }
    return Results.of(false, LuaString.of("error in error handling"));
  }

  private static Object select(LuaState state, @Nullable Object[] arguments) {
    Object selector = Results.at(arguments, 0);
    if (selector instanceof LuaString text && text.length() > 0 && text.bytes()[0] == '#') {
      return arguments.length - 1.0;
    }
    int index = Arguments.integer(state, selector, 1);
    int first = index < 0 ? arguments.length + index : index;
    if (first < 1) {
      throw Arguments.bad(state, 1, "index out of range");
    }
    return Results.from(arguments, first);
  }

  private static @Nullable Object unpack(
      LuaState state, @Nullable Object subject, @Nullable Object from, @Nullable Object to) {
    LuaTable table = Arguments.table(state, subject, 1);
    int first = Arguments.integer(state, from, 2, 1);
    long count = 1L + (to == null ? table.length() : Arguments.integer(state, to, 3)) - first;
    if (count <= 0) {
      return Results.NONE;
    }
    if (count + Arguments.count(state) > LuaState.MAX_RESULTS) {
      throw state.error("too many results to unpack");
    }
    @Nullable Object[] values = new Object[(int) count];
    for (int i = 0; i < values.length; i++) {
      values[i] = table.get(first + i);
    }
    state.work(values.length >>> 2);
    state.memory().charge(values, 4 * count);
    return values;
  }

  private static @Nullable Object toNumber(
      LuaState state, @Nullable Object value, @Nullable Object base) {
    int radix = Arguments.integer(state, base, 2, 10);
    if (value instanceof LuaString text) {
      state.workOnBytes(text.length());
    }
    if (radix == 10) {
      Arguments.present(state, 1);
      return Values.toNumber(value);
    }
    byte[] digits = Arguments.string(state, value, 1).bytes();
    if (radix < Character.MIN_RADIX || radix > Character.MAX_RADIX) {
      throw Arguments.bad(state, 2, "base out of range");
    }
    return NumberParser.parseUnsigned(digits, radix);
  }

  private static @Nullable Object toText(LuaState state, @Nullable Object value) {
    Arguments.present(state, 1);
    Object handler = state.metamethod(value, TO_STRING);
    if (handler != null) {
      return Results.first(state.call(handler, Results.of(value)));
    }
    return value instanceof LuaString ? value : state.memory().charged(describe(value));
  }

  private static LuaString describe(@Nullable Object value) {
    if (value instanceof Double number) {
      return NumberFormat.toLuaString(number);
    }
    if (value == null || value instanceof Boolean) {
      return LuaString.of(value == null ? "nil" : value.toString());
    }
    String address =
        value instanceof LuaUserdata
            ? "(nil)"
            : "0x7f" + Long.toHexString((1L << 36) | ((long) System.identityHashCode(value) << 4));
    return LuaString.of(Values.typeName(value) + ": " + address);
  }

  private static @Nullable Object getMetatable(LuaState state, @Nullable Object value) {
    Arguments.present(state, 1);
    Object stand = state.metamethod(value, PROTECTED);
    return stand != null ? stand : state.metatableOf(value);
  }

  private static Object setMetatable(
      LuaState state, @Nullable Object subject, @Nullable Object metatable) {
    LuaTable table = Arguments.table(state, subject, 1);
    if (Arguments.count(state) < 2 || (metatable != null && !(metatable instanceof LuaTable))) {
      throw Arguments.bad(state, 2, "nil or table expected");
    }
    if (state.metamethod(table, PROTECTED) != null) {
      throw state.error("cannot change a protected metatable");
    }
    Indexing.writable(table).setMetatable((LuaTable) metatable);
    return table;
  }

  private static Object rawSet(
      LuaState state, @Nullable Object subject, @Nullable Object key, @Nullable Object value) {
    LuaTable table = Arguments.table(state, subject, 1);
    Arguments.present(state, 2);
    Arguments.present(state, 3);
    Indexing.writable(table).put(Indexing.validKey(key, state, null), value, state.memory());
    return table;
  }
}
