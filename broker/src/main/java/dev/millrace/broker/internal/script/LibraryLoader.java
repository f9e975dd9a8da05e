package dev.millrace.broker.internal.script;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.lua.LuaRuntime;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a library's code, which sees little but {@code redis.register_function}. */
final class LibraryLoader {
  private static final long TIME_LIMIT_NANOS = MILLISECONDS.toNanos(500);
  private static final int MEMBER_BYTES = 256;

  private final Interpreter interpreter;
  private final LuaTable globals = new LuaTable();

  /** Null except during a load, since a function may have kept {@code register_function}. */
  private @Nullable Map<String, FunctionLibrary.Member> registered;

  LibraryLoader(Interpreter interpreter) {
    this.interpreter = interpreter;
    Library redis = RedisLibrary.installBasics(globals);
    redis.variadic("register_function", this::register);
    LuaRuntime.lock(redis.table());
    LuaRuntime.lock(globals);
  }

  /**
   * Loads a library whose shebang has been checked.
   *
   * @param timed false for a stored library, which must not be lost to a slow start or a full heap
   */
  FunctionLibrary load(String name, byte[] source, boolean timed) {
    HeapShares heap = timed ? interpreter.heap() : interpreter.heap().whenEmpty();
    LuaFunction code = Interpreter.compile(ScriptKind.FUNCTION, source, heap);
    Map<String, FunctionLibrary.Member> members = new LinkedHashMap<>();
    long startNanos = System.nanoTime();
    Runnable hook =
        () -> {
          if (timed && System.nanoTime() - startNanos > TIME_LIMIT_NANOS) {
            throw Fields.abort("ERR FUNCTION LOAD timeout");
          }
        };
    registered = members;
    try {
      interpreter.lua().callIn(globals, code, heap.scriptBytes(), hook);
    } catch (LuaError error) {
      throw new ErrorReply("ERR Error registering functions: " + Interpreter.describe(error));
    } finally {
      registered = null;
    }
    if (members.isEmpty()) {
      throw new ErrorReply("ERR No functions registered");
    }
    return new FunctionLibrary(name, List.copyOf(members.values()), heap);
  }

  private Object register(LuaState state, @Nullable Object[] arguments) {
    if (registered == null) {
      throw failure("redis.register_function can only be called on FUNCTION LOAD command");
    }
    FunctionLibrary.Member member =
        switch (arguments.length) {
          case 1 -> fromNamedArguments(arguments[0]);
          case 2 ->
              member(
                  text(arguments[0], "first argument"),
                  function(arguments[1], "second argument"),
                  Set.of(),
                  null);
          default -> throw failure("wrong number of arguments to redis.register_function");
        };
    String name = member.script().name();
    String description = member.description();
    long textBytes = 2L * name.length() + (description == null ? 0 : description.length());
    state.memory().charge(member, MEMBER_BYTES + textBytes);
    if (registered.putIfAbsent(name.toLowerCase(Locale.ROOT), member) != null) {
      throw failure("Function already exists in the library");
    }
    return Results.NONE;
  }

  private static FunctionLibrary.Member fromNamedArguments(@Nullable Object argument) {
    if (!(argument instanceof LuaTable table)) {
      throw failure(
          "calling redis.register_function with a single argument is only applicable to Lua table"
              + " (representing named arguments).");
    }
    String name = null;
    String description = null;
    LuaFunction callback = null;
    Set<ScriptFlag> flags = Set.of();
    for (int at = table.advance(0); at != 0; at = table.advance(at)) {
      LuaString key = Values.toLuaString(table.keyAt(at));
      if (key == null) {
        throw failure("named argument key given to redis.register_function is not a string");
      }
      Object value = table.valueAt(at);
      switch (Fields.line(key).toLowerCase(Locale.ROOT)) {
        case "function_name" -> name = text(value, "function_name argument given");
        case "description" -> description = text(value, "description argument given");
        case "callback" -> callback = function(value, "callback argument given");
        case "flags" -> flags = flags(value);
        default -> throw failure("unknown argument given to redis.register_function");
      }
    }
    if (name == null) {
      throw failure("redis.register_function must get a function name argument");
    }
    if (callback == null) {
      throw failure("redis.register_function must get a callback argument");
    }
    return member(name, callback, flags, description);
  }

  private static FunctionLibrary.Member member(
      String name, LuaFunction callback, Set<ScriptFlag> flags, @Nullable String description) {
    if (!FunctionLibrary.isValidName(name)) {
      throw Fields.failure(FunctionLibrary.INVALID_NAME);
    }
    return new FunctionLibrary.Member(
        new Script(ScriptKind.FUNCTION, name, callback, flags), description);
  }

  private static Set<ScriptFlag> flags(Object value) {
    if (!(value instanceof LuaTable words)) {
      throw failure(
          "flags argument to redis.register_function must be a table representing function flags");
    }
    Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
    for (int i = 1; words.get(i) != null; i++) {
      ScriptFlag flag =
          words.get(i) instanceof LuaString word
              ? ScriptFlag.find(Fields.line(word).toLowerCase(Locale.ROOT))
              : null;
      if (flag == null) {
        throw failure("unknown flag given");
      }
      flags.add(flag);
    }
    return flags;
  }

  private static String text(@Nullable Object value, String role) {
    LuaString text = Values.toLuaString(value);
    if (text == null) {
      throw failure(role + " to redis.register_function must be a string");
    }
    return text.toString();
  }

  private static LuaFunction function(@Nullable Object value, String role) {
    if (value instanceof LuaFunction function) {
      return function;
    }
    throw failure(role + " to redis.register_function must be a function");
  }

  private static LuaError failure(String message) {
    return Fields.failure("ERR " + message);
  }
}
