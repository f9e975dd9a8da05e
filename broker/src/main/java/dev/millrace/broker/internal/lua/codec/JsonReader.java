package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.codec.JsonScanner.Kind;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaTable;

/** One call of {@code cjson.decode}. */
final class JsonReader {
  private static final int MAX_DEPTH = LuaState.MAX_RESULTS - 2;

  private final LuaState state;
  private final JsonLibrary settings;
  private final JsonScanner scanner;

  JsonReader(LuaState state, JsonLibrary settings, byte[] text) {
    if (text.length >= 2 && (text[0] == 0 || text[1] == 0)) {
      throw state.error("JSON parser does not support UTF-16 or UTF-32");
    }
    state.workOnBytes(text.length);
    this.state = state;
    this.settings = settings;
    this.scanner =
        new JsonScanner(
            text, state.memory(), settings.decodeInvalidNumbers.value == JsonLibrary.ON);
  }

  Object read() {
    scanner.next();
    Object value = value(0);
    if (scanner.next() != Kind.T_END) {
      throw unexpected("the end");
    }
    return value;
  }

  private Object value(int depth) {
    state.work(2);
    return switch (scanner.kind()) {
      case T_STRING, T_NUMBER, T_BOOLEAN, T_NULL -> scanner.value();
      case T_OBJ_BEGIN, T_ARR_BEGIN ->
          depth == Codecs.DEPTH_NEEDING_LARGE_STACK
              ? state.withLargeStack(() -> table(depth + 1))
              : table(depth + 1);
      default -> throw unexpected("value");
    };
  }

  private LuaTable table(int depth) {
    if (depth > Math.min(settings.decodeMaxDepth.value, MAX_DEPTH)) {
      throw state.error(
          "Found too many nested data structures ("
              + depth
              + ") at character "
              + scanner.position());
    }
    return scanner.kind() == Kind.T_OBJ_BEGIN ? object(depth) : array(depth);
  }

  private LuaTable object(int depth) {
    boolean more = scanner.next() != Kind.T_OBJ_END;
    LuaTable table = Indexing.newTable(0, more ? 4 : 0, state);
    while (more) {
      if (scanner.kind() != Kind.T_STRING) {
        throw unexpected("object key string");
      }
      Object key = scanner.value();
      if (scanner.next() != Kind.T_COLON) {
        throw unexpected("colon");
      }
      scanner.next();
      table.put(key, value(depth), state.memory());
      more = continues(Kind.T_OBJ_END, "comma or object end");
    }
    return table;
  }

  private LuaTable array(int depth) {
    LuaTable table = Indexing.newTable(0, 0, state);
    if (settings.markDecodedArrays.value == JsonLibrary.ON) {
      LuaTable metatable = Indexing.newTable(0, 1, state);
      metatable.put(JsonLibrary.ARRAY_MARK, true);
      metatable.setReadOnly(true);
      table.setMetatable(metatable);
    }
    boolean more = scanner.next() != Kind.T_ARR_END;
    for (int index = 1; more; index++) {
      table.put(index, value(depth), state.memory());
      more = continues(Kind.T_ARR_END, "comma or array end");
    }
    return table;
  }

  /** Steps over the closer, or over a comma to the token after it. */
  private boolean continues(Kind closer, String expected) {
    if (scanner.next() == closer) {
      return false;
    }
    if (scanner.kind() != Kind.T_COMMA) {
      throw unexpected(expected);
    }
    scanner.next();
    return true;
  }

  private LuaError unexpected(String expected) {
    return state.error("Expected " + expected + " but found " + scanner.describe());
  }
}
