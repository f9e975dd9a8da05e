package dev.millrace.broker.internal.lua;

import dev.millrace.broker.internal.lua.codec.Codecs;
import dev.millrace.broker.internal.lua.compiler.ChunkCompiler;
import dev.millrace.broker.internal.lua.library.StandardLibraries;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.NativeFunction;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Run;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * One Lua world: a table of globals with the standard libraries, in which functions run. Runtimes
 * share nothing that a script can change. One thread at a time may use a runtime.
 *
 * <pre>{@code
 * LuaRuntime lua = new LuaRuntime();
 * lua.globals().put("twice", NativeFunction.fixed((state, a, b, c) -> 2 * Arguments.number(state, a, 1)));
 * LuaRuntime.lock(lua.globals());
 * LuaFunction script = LuaRuntime.compile(source, "@user_script", budgetBytes);
 *
 * lua.globals().put(KEYS, LuaTable.wrap(keys)); // the lock does not bind the host
 * Object reply = lua.call(script, budgetBytes, hook);
 * }</pre>
 *
 * <p>{@link Values} lists the Java type of each Lua value. No class of the language is loaded until
 * this one is used.
 */
public final class LuaRuntime {
  private final LuaTable globals = new LuaTable();
  private final LuaTable stringMetatable = new LuaTable();
  private long chargedBytes;

  /** Makes the globals, still writable, so that the host can add its own before {@link #lock}. */
  public LuaRuntime() {
    StandardLibraries.install(globals, stringMetatable);
    Codecs.install(globals);
    stringMetatable.setReadOnly(true);
  }

  public LuaTable globals() {
    return globals;
  }

  /**
   * Makes a table of globals, and every table in it, read-only for scripts, and makes reading an
   * unknown global an error.
   */
  public static void lock(LuaTable globals) {
    LuaTable metatable = new LuaTable();
    metatable.put("__index", NativeFunction.fixed(LuaRuntime::unknownGlobal));
    globals.setMetatable(metatable);
    globals.lockDeeply();
  }

  /**
   * Compiles source text to a function that any number of calls and runtimes may use. Its classes
   * are unloaded once it, and every closure that it made, is unreachable.
   *
   * @param chunkName {@code @user_script} makes messages begin with {@code user_script:1:}
   * @throws LuaError with Lua's message as its value, if the source is not valid
   */
  public static LuaFunction compile(byte[] source, String chunkName, long memoryBudgetBytes) {
    return ChunkCompiler.compile(source, chunkName, new MemoryBudget(memoryBudgetBytes));
  }

  /**
   * Calls a function and returns its first result. Every helper thread has ended when this returns.
   *
   * @param memoryBudgetBytes how much the run may keep alive before it fails with "not enough
   *     memory"
   * @param hook runs every few microseconds to milliseconds of a script's work, always on the
   *     calling thread and with the script paused. To end the script, it throws {@link
   *     LuaError#uncatchable}.
   * @throws LuaError if the script fails, with the source and line of its innermost frame
   */
  public @Nullable Object call(
      LuaFunction function, long memoryBudgetBytes, Runnable hook, @Nullable Object... arguments) {
    return callIn(globals, function, memoryBudgetBytes, hook, arguments);
  }

  /** As {@link #call}, but all code sees another table as its globals during this call. */
  public @Nullable Object callIn(
      LuaTable otherGlobals,
      LuaFunction function,
      long memoryBudgetBytes,
      Runnable hook,
      @Nullable Object... arguments) {
    Run run = new Run(otherGlobals, stringMetatable, memoryBudgetBytes, hook);
    try {
      return Results.first(run.execute(function, arguments));
    } finally {
      chargedBytes += run.chargedBytes();
    }
  }

  /** Roughly what all calls so far have allocated, freed or not. */
  public long chargedBytes() {
    return chargedBytes;
  }

  private static Object unknownGlobal(
      LuaState state, @Nullable Object table, @Nullable Object key, @Nullable Object unused) {
    LuaString name = Values.toLuaString(key);
    throw state.error(
        name == null
            ? "Second argument to luaProtectedTableError must be a string or number"
            : "Script attempted to access nonexistent global variable '" + name.toCString() + "'");
  }
}
