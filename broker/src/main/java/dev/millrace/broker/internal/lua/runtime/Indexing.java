package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/** Reading, writing and building tables, with metamethods. A null site means native code. */
public final class Indexing {
  private static final LuaString INDEX = LuaString.of("__index");
  private static final LuaString NEW_INDEX = LuaString.of("__newindex");
  private static final int MAX_CHAIN = 100;
  private static final String READ_ONLY = "Attempt to modify a readonly table";

  /** Lua stores a constructor's list items in batches, after the keyed fields among them. */
  private static final int LIST_BATCH = 50;

  private Indexing() {}

  public static @Nullable Object global(LuaString name, LuaState state, Site site) {
    Object value = state.globals().get(name);
    return value != null ? value : getSlowly(state.globals(), name, state, site);
  }

  public static @Nullable Object getField(
      @Nullable Object target, LuaString key, LuaState state, @Nullable Site site) {
    if (target instanceof LuaTable table) {
      Object value = table.get(key);
      if (value != null || table.metatable() == null) {
        return value;
      }
    }
    return getSlowly(target, key, state, site);
  }

  public static @Nullable Object getAt(
      @Nullable Object target, double key, LuaState state, @Nullable Site site) {
    if (target instanceof LuaTable table && (int) key == key) {
      Object value = table.get((int) key);
      if (value != null || table.metatable() == null) {
        return value;
      }
    }
    return getSlowly(target, key, state, site);
  }

  public static @Nullable Object get(
      @Nullable Object target, @Nullable Object key, LuaState state, @Nullable Site site) {
    if (target instanceof LuaTable table && table.metatable() == null) {
      return table.get(key);
    }
    return getSlowly(target, key, state, site);
  }

  private static @Nullable Object getSlowly(
      @Nullable Object target, @Nullable Object key, LuaState state, @Nullable Site site) {
    Object current = target;
    for (int step = 0; step < MAX_CHAIN; step++) {
      Object value = current instanceof LuaTable table ? table.get(key) : null;
      if (value != null) {
        return value;
      }
      Object handler = state.metamethod(current, INDEX);
      if (handler == null && current instanceof LuaTable) {
        return null;
      }
      if (handler == null || handler instanceof LuaFunction) {
        if (site == null && handler != null) {
          return Results.first(state.call(handler, current, key));
        }
        state.site = site;
        if (handler == null) {
          throw state.typeError("index", current, step == 0 ? 0 : -1);
        }
        return Results.first(state.callBack(handler, current, key));
      }
      current = handler;
    }
    state.site = site;
    throw state.error("loop in gettable");
  }

  public static void setAt(
      @Nullable Object target, double key, @Nullable Object value, LuaState state, Site site) {
    if (target instanceof LuaTable table && (int) key == key && isPlain(table)) {
      table.put((int) key, value, state.memory());
    } else {
      setSlowly(target, key, value, state, site);
    }
  }

  public static void set(
      @Nullable Object target,
      @Nullable Object key,
      @Nullable Object value,
      LuaState state,
      Site site) {
    if (target instanceof LuaTable table && key instanceof LuaString && isPlain(table)) {
      table.put(key, value, state.memory());
    } else {
      setSlowly(target, key, value, state, site);
    }
  }

  private static boolean isPlain(LuaTable table) {
    return table.metatable() == null && !table.isReadOnly();
  }

  private static void setSlowly(
      @Nullable Object target,
      @Nullable Object key,
      @Nullable Object value,
      LuaState state,
      Site site) {
    state.site = site;
    Object current = target;
    for (int step = 0; step < MAX_CHAIN; step++) {
      Object handler = state.metamethod(current, NEW_INDEX);
      if (current instanceof LuaTable table) {
        if (table.isReadOnly()) {
          throw state.error(READ_ONLY);
        }
        Object validKey = validKey(key, state, site);
        if (handler == null || table.get(key) != null) {
          table.put(validKey, value, state.memory());
          return;
        }
      } else if (handler == null) {
        throw state.typeError("index", current, step == 0 ? 0 : -1);
      }
      if (handler instanceof LuaFunction) {
        state.callBack(handler, current, key, value);
        return;
      }
      current = handler;
    }
    throw state.error("loop in settable");
  }

  /** Returns the table if native code may write to it on a script's behalf. */
  public static LuaTable writable(LuaTable table) {
    if (table.isReadOnly()) {
      throw LuaError.withMessage(READ_ONLY);
    }
    return table;
  }

  /** Returns the key unless it is nil or NaN. */
  public static Object validKey(@Nullable Object key, LuaState state, @Nullable Site site) {
    if (key != null && !(key instanceof Double number && number.isNaN())) {
      return key;
    }
    String message = key == null ? "table index is nil" : "table index is NaN";
    if (site == null) {
      throw LuaError.withMessage(message);
    }
    state.site = site;
    throw state.error(message);
  }

  public static double length(@Nullable Object value, LuaState state, Site site) {
    if (value instanceof LuaTable table) {
      return table.length();
    }
    if (value instanceof LuaString string) {
      return string.length();
    }
    state.site = site;
    throw state.typeError("get length of", value, 0);
  }

  public static LuaTable newTable(int arraySize, int hashSize, LuaState state) {
    return new LuaTable(arraySize, hashSize).chargeTo(state.memory());
  }

  /** The local {@code arg} of a variadic function that does not use {@code ...}. */
  public static LuaTable argumentTable(@Nullable Object[] extraArguments, LuaState state) {
    LuaTable table = newTable(extraArguments.length, 1, state);
    initItems(table, extraArguments, 1, state);
    table.put("n", (double) extraArguments.length);
    return table;
  }

  public static void initItem(LuaTable table, @Nullable Object value, int index, LuaState state) {
    table.growArray(index, state.memory());
    table.put(index, value);
  }

  public static void initItems(
      LuaTable table, @Nullable Object results, int firstIndex, LuaState state) {
    @Nullable Object[] values = Results.toArray(results);
    table.growArray(firstIndex - 1 + values.length, state.memory());
    for (int i = 0; i < values.length; i++) {
      table.put(firstIndex + i, values[i]);
    }
  }

  public static void initField(
      LuaTable table,
      @Nullable Object key,
      @Nullable Object value,
      int itemsBefore,
      LuaState state,
      Site site) {
    boolean overwrittenByItem =
        key instanceof Double index
            && index == index.intValue()
            && index <= itemsBefore
            && index > itemsBefore - itemsBefore % LIST_BATCH;
    if (!overwrittenByItem) {
      table.put(validKey(key, state, site), value, state.memory());
    }
  }
}
