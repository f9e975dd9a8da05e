package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;

/** Fills a table with native functions. */
public final class Library {
  private final LuaTable table;

  public Library(LuaTable table) {
    this.table = table;
  }

  /** Starts a library in a new table, which becomes a global. */
  public static Library named(String name, LuaTable globals) {
    LuaTable table = new LuaTable();
    globals.put(name, table);
    return new Library(table);
  }

  public LuaTable table() {
    return table;
  }

  public void fixed(String name, NativeFunction.Fixed body) {
    table.put(name, NativeFunction.fixed(body));
  }

  public void variadic(String name, NativeFunction.Variadic body) {
    table.put(name, NativeFunction.variadic(body));
  }

  public void text(String name, String value) {
    table.put(name, LuaString.of(value));
  }
}
