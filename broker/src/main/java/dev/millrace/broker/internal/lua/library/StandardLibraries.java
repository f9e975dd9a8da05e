package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.value.LuaTable;

/** Puts the libraries of this package into a table of globals. */
public final class StandardLibraries {
  private StandardLibraries() {}

  public static void install(LuaTable globals, LuaTable stringMetatable) {
    globals.put("_G", globals);
    BaseLibrary.install(new Library(globals));
    LoadLibrary.install(new Library(globals));
    new CollectorLibrary().install(new Library(globals));
    Library strings = Library.named("string", globals);
    StringLibrary.install(strings);
    stringMetatable.put("__index", strings.table());
    TableLibrary.install(Library.named("table", globals));
    new MathLibrary().install(Library.named("math", globals));
    CoroutineLibrary.install(Library.named("coroutine", globals));
    BitLibrary.install(Library.named("bit", globals));
    // Lua gives the process's CPU time. A JVM's includes its other threads, so this is elapsed
    // time.
    long startNanos = System.nanoTime();
    Library.named("os", globals)
        .fixed("clock", (state, a, b, c) -> (System.nanoTime() - startNanos) / 1e9);
  }
}
