package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.LuaUserdata;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** One call of {@code cjson.encode}. */
final class JsonWriter {
  private static final int NOT_AN_ARRAY = -1;

  private final LuaState state;
  private final JsonLibrary settings;
  private final ByteBuilder out;

  JsonWriter(LuaState state, JsonLibrary settings) {
    this.state = state;
    this.settings = settings;
    this.out = new ByteBuilder(state.memory());
  }

  LuaString write(@Nullable Object value) {
    value(value, 0);
    return out.build();
  }

  private void value(@Nullable Object value, int depth) {
    state.work(2);
    if (value instanceof LuaString string) {
      string(string.bytes());
    } else if (value instanceof Double number) {
      number(number);
    } else if (value instanceof Boolean flag) {
      out.append(flag.toString());
    } else if (value == null || value instanceof LuaUserdata) {
      out.append("null");
    } else if (!(value instanceof LuaTable table)) {
      throw unserialisable(value, "type not supported");
    } else if (depth == Codecs.DEPTH_NEEDING_LARGE_STACK) {
      state.withLargeStack(
          () -> {
            table(table, depth + 1);
            return table;
          });
    } else {
      table(table, depth + 1);
    }
  }

  private void table(LuaTable table, int depth) {
    if (depth > Math.min(settings.encodeMaxDepth.value, LuaState.MAX_RESULTS)) {
      throw state.error("Cannot serialise, excessive nesting (" + depth + ")");
    }
    int length =
        Values.isTrue(state.metamethod(table, JsonLibrary.ARRAY_MARK))
            ? table.length()
            : arrayLength(table);
    if (length == NOT_AN_ARRAY) {
      object(table, depth);
      return;
    }
    out.append('[');
    for (int i = 0; i < length; i++) {
      if (i > 0) {
        out.append(',');
      }
      value(table.get(i + 1), depth);
    }
    out.append(']');
  }

  private int arrayLength(LuaTable table) {
    int largest = 0;
    long items = 0;
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      if (!(table.keyAt(cursor) instanceof Double key) || key < 1 || key != Math.floor(key)) {
        return NOT_AN_ARRAY;
      }
      largest = Math.max(largest, key.intValue());
      items++;
    }
    int ratio = settings.sparseRatio.value;
    boolean sparse =
        ratio > 0 && largest > items * ratio && largest > settings.sparseSafeLength.value;
    if (sparse && settings.convertSparse.value == JsonLibrary.OFF) {
      throw unserialisable(table, "excessively sparse array");
    }
    return sparse || items == 0 ? NOT_AN_ARRAY : largest;
  }

  private void object(LuaTable table, int depth) {
    out.append('{');
    int start = out.length();
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      if (out.length() > start) {
        out.append(',');
      }
      Object key = table.keyAt(cursor);
      if (key instanceof LuaString name) {
        string(name.bytes());
      } else if (key instanceof Double number) {
        out.append('"');
        number(number);
        out.append('"');
      } else {
        throw unserialisable(key, "table key must be a number or string");
      }
      out.append(':');
      value(table.valueAt(cursor), depth);
    }
    out.append('}');
  }

  private void number(double number) {
    int invalidNumbers = settings.encodeInvalidNumbers.value;
    if (!Double.isFinite(number) && invalidNumbers != JsonLibrary.ON) {
      if (invalidNumbers == JsonLibrary.OFF) {
        throw unserialisable(number, "must not be NaN or Inf");
      }
      out.append("null");
    } else if (Double.isNaN(number)) {
      out.append("nan");
    } else if (settings.precision.value == NumberFormat.LUA_PRECISION) {
      out.append(NumberFormat.toLuaString(number).bytes());
    } else {
      out.append(NumberFormat.general(number, settings.precision.value));
    }
  }

  private void string(byte[] text) {
    state.workOnBytes(text.length);
    out.append('"');
    int copied = 0;
    for (int i = 0; i < text.length; i++) {
      int c = text[i] & 0xff;
      if (c < ' ' || c == '"' || c == '\\' || c == '/' || c == 127) {
        out.append(text, copied, i);
        copied = i + 1;
        out.append('\\');
        int known = JsonScanner.ESCAPED.indexOf(c);
        if (known >= 0) {
          out.append(JsonScanner.ESCAPE_LETTERS.charAt(known));
        } else {
          out.append('u');
          out.append(HexFormat.of().toHexDigits((char) c));
        }
      }
    }
    out.append(text, copied, text.length);
    out.append('"');
  }

  private LuaError unserialisable(Object value, String reason) {
    return state.error("Cannot serialise " + Values.typeName(value) + ": " + reason);
  }
}
