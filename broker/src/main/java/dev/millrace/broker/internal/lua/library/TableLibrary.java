package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/** The {@code table} table. */
final class TableLibrary {
  private TableLibrary() {}

  static void install(Library library) {
    library.fixed("insert", TableLibrary::insert);
    library.fixed(
        "remove",
        (state, table, position, c) -> remove(state, Arguments.table(state, table, 1), position));
    library.variadic("concat", TableLibrary::concat);
    library.fixed(
        "sort",
        (state, subject, order, c) -> {
          LuaTable table = Arguments.table(state, subject, 1);
          new TableSorter(state, table, order == null ? null : Arguments.function(state, order, 2))
              .sort(1, table.length());
          return Results.NONE;
        });
    library.fixed(
        "getn", (state, table, b, c) -> (double) Arguments.table(state, table, 1).length());
    library.fixed(
        "setn",
        (state, table, b, c) -> {
          Arguments.table(state, table, 1);
          throw state.error("'setn' is obsolete");
        });
    library.fixed(
        "maxn", (state, table, b, c) -> largestKey(state, Arguments.table(state, table, 1)));
    library.fixed(
        "foreach",
        (state, table, visitor, c) ->
            forEach(
                state, Arguments.table(state, table, 1), Arguments.function(state, visitor, 2)));
    library.fixed(
        "foreachi",
        (state, table, visitor, c) ->
            forEachItem(
                state, Arguments.table(state, table, 1), Arguments.function(state, visitor, 2)));
  }

  private static Object insert(
      LuaState state, @Nullable Object subject, @Nullable Object second, @Nullable Object third) {
    LuaTable table = Arguments.table(state, subject, 1);
    int end = table.length() + 1;
    int count = Arguments.count(state);
    if (count != 2 && count != 3) {
      throw state.error("wrong number of arguments to 'insert'");
    }
    int position = count == 2 ? end : Arguments.integer(state, second, 2);
    Indexing.writable(table);
    for (int i = end; i > position; i--) {
      table.put(i, table.get(i - 1), state.memory());
      state.work(1);
    }
    table.put(position, count == 2 ? second : third, state.memory());
    return Results.NONE;
  }

  private static @Nullable Object remove(LuaState state, LuaTable table, @Nullable Object which) {
    int last = table.length();
    int position = Arguments.integer(state, which, 2, last);
    if (position < 1 || position > last) {
      return Results.NONE;
    }
    Object removed = Indexing.writable(table).get(position);
    for (int i = position; i < last; i++) {
      table.put(i, table.get(i + 1), state.memory());
      state.work(1);
    }
    table.put(last, null, state.memory());
    return removed;
  }

  private static Object concat(LuaState state, @Nullable Object[] arguments) {
    Object between = Results.at(arguments, 1);
    LuaString separator = between == null ? LuaString.EMPTY : Arguments.string(state, between, 2);
    LuaTable table = Arguments.table(state, Results.at(arguments, 0), 1);
    int first = Arguments.integer(state, Results.at(arguments, 2), 3, 1);
    int last = Arguments.integer(state, Results.at(arguments, 3), 4, table.length());
    ByteBuilder joined = new ByteBuilder(state.memory());
    for (long i = first; i <= last; i++) {
      Object item = table.get((int) i);
      LuaString piece = Values.toLuaString(item);
      if (piece == null) {
        throw state.error(
            "invalid value ("
                + Values.typeName(item)
                + ") at index "
                + i
                + " in table for 'concat'");
      }
      joined.append(piece.bytes());
      if (i < last) {
        joined.append(separator.bytes());
      }
      state.work(1);
    }
    state.workOnBytes(joined.length());
    return joined.build();
  }

  private static double largestKey(LuaState state, LuaTable table) {
    double largest = 0;
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      if (table.keyAt(cursor) instanceof Double key && key > largest) {
        largest = key;
      }
      state.work(1);
    }
    return largest;
  }

  private static Object forEach(LuaState state, LuaTable table, LuaFunction visitor) {
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      Object answer =
          Results.first(state.call(visitor, table.keyAt(cursor), table.valueAt(cursor)));
      if (answer != null) {
        return answer;
      }
    }
    return Results.NONE;
  }

  private static Object forEachItem(LuaState state, LuaTable table, LuaFunction visitor) {
    int length = table.length();
    for (int i = 0; i < length; i++) {
      Object answer = Results.first(state.call(visitor, i + 1.0, table.get(i + 1)));
      if (answer != null) {
        return answer;
      }
    }
    return Results.NONE;
  }
}
