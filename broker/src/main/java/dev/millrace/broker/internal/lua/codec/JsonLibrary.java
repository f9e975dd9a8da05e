package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.LuaUserdata;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A {@code cjson} table and its settings, which last from one script to the next, as on Redis.
 *
 * <p>Jackson cannot stand in for the reader or the writer. cjson passes bytes that are not UTF-8
 * through, reads numbers as C does (hexadecimal and {@code inf} too), and has error texts, with
 * token names and offsets, that scripts see.
 */
final class JsonLibrary {
  /** The field by which a metatable marks its table as an array, even when that is empty. */
  static final LuaString ARRAY_MARK = LuaString.of("__is_cjson_array");

  static final int OFF = 0;
  static final int ON = 1;

  private static final int LIBRARY_BYTES = 2048;
  private static final List<String> SWITCH = List.of("off", "on");

  final Setting convertSparse = new Setting(OFF, SWITCH);
  final Setting sparseRatio = new Setting(2, 0, Integer.MAX_VALUE);
  final Setting sparseSafeLength = new Setting(10, 0, Integer.MAX_VALUE);
  final Setting encodeMaxDepth = new Setting(1000, 1, Integer.MAX_VALUE);
  final Setting decodeMaxDepth = new Setting(1000, 1, Integer.MAX_VALUE);
  final Setting precision = new Setting(NumberFormat.LUA_PRECISION, 1, NumberFormat.LUA_PRECISION);
  final Setting encodeInvalidNumbers = new Setting(OFF, List.of("off", "on", "null"));
  final Setting decodeInvalidNumbers = new Setting(ON, SWITCH);
  final Setting markDecodedArrays = new Setting(OFF, SWITCH);

  void install(Library library) {
    library.text("_NAME", "cjson");
    library.text("_VERSION", "2.1.0");
    library.table().put("null", LuaUserdata.NULL);
    library.fixed(
        "encode",
        (state, value, b, c) -> {
          requireOneArgument(state);
          return new JsonWriter(state, this).write(value);
        });
    library.fixed(
        "decode",
        (state, text, b, c) -> {
          requireOneArgument(state);
          return new JsonReader(state, this, Arguments.string(state, text, 1).bytes()).read();
        });
    library.fixed(
        "new",
        (state, a, b, c) -> {
          Library copy = new Library(new LuaTable());
          JsonLibrary settings = new JsonLibrary();
          settings.install(copy);
          state.memory().charge(settings, LIBRARY_BYTES);
          return copy.table();
        });
    expose(library, "encode_sparse_array", convertSparse, sparseRatio, sparseSafeLength);
    expose(library, "encode_max_depth", encodeMaxDepth);
    expose(library, "decode_max_depth", decodeMaxDepth);
    expose(library, "encode_number_precision", precision);
    expose(library, "encode_keep_buffer", new Setting(ON, SWITCH));
    expose(library, "encode_invalid_numbers", encodeInvalidNumbers);
    expose(library, "decode_invalid_numbers", decodeInvalidNumbers);
    expose(library, "decode_array_with_array_mt", markDecodedArrays);
  }

  private static void requireOneArgument(LuaState state) {
    if (Arguments.count(state) != 1) {
      throw Arguments.bad(state, 1, "expected 1 argument");
    }
  }

  /** Adds a function that changes the settings for which it gets a value, and returns them all. */
  private static void expose(Library library, String name, Setting... settings) {
    library.variadic(
        name,
        (state, arguments) -> {
          if (arguments.length > settings.length) {
            throw Arguments.bad(state, settings.length + 1, "found too many arguments");
          }
          Object[] values = new Object[settings.length];
          for (int i = 0; i < values.length; i++) {
            values[i] = settings[i].update(state, Results.at(arguments, i), i + 1);
          }
          return values;
        });
  }

  /** An integer within bounds, or the index of one of some named choices. */
  static final class Setting {
    int value;

    private final int least;
    private final int most;
    private final List<String> choices;

    Setting(int value, int least, int most) {
      this.value = value;
      this.least = least;
      this.most = most;
      this.choices = List.of();
    }

    Setting(int value, List<String> choices) {
      this.value = value;
      this.least = 0;
      this.most = choices.size() - 1;
      this.choices = choices;
    }

    private Object update(LuaState state, @Nullable Object wanted, int position) {
      if (wanted != null) {
        value =
            choices.isEmpty()
                ? parseInteger(state, wanted, position)
                : parseChoice(state, wanted, position);
      }
      if (choices.isEmpty()) {
        return (double) value;
      }
      return value <= ON ? (Object) (value == ON) : LuaString.of(choices.get(value));
    }

    private int parseInteger(LuaState state, Object wanted, int position) {
      int number = Arguments.integer(state, wanted, position);
      if (number < least || number > most) {
        throw Arguments.bad(state, 1, "expected integer between " + least + " and " + most);
      }
      return number;
    }

    private int parseChoice(LuaState state, Object wanted, int position) {
      if (wanted instanceof Boolean flag) {
        return flag ? ON : OFF;
      }
      String name = Arguments.string(state, wanted, position).toCString();
      if (!choices.contains(name)) {
        throw Arguments.bad(state, position, "invalid option '" + name + "'");
      }
      return choices.indexOf(name);
    }
  }
}
