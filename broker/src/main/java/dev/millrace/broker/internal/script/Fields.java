package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;

/** The table fields that stand for the reply types which Lua lacks, errors among them. */
final class Fields {
  static final LuaString ERR = LuaString.of("err");
  static final LuaString OK = LuaString.of("ok");
  static final LuaString DOUBLE = LuaString.of("double");
  static final LuaString BIG_NUMBER = LuaString.of("big_number");
  static final LuaString VERBATIM = LuaString.of("verbatim_string");
  static final LuaString FORMAT = LuaString.of("format");
  static final LuaString STRING = LuaString.of("string");
  static final LuaString MAP = LuaString.of("map");
  static final LuaString SET = LuaString.of("set");

  /** Marks an error that {@code INFO} has counted. Scripts can see it, as on Redis. */
  static final LuaString COUNTED = LuaString.of("ignore_error_stats_update");

  private static final int MAX_LINE_BYTES = 1 << 20;

  private Fields() {}

  static LuaTable table(LuaString field, Object value) {
    LuaTable table = new LuaTable(0, 1);
    table.put(field, value);
    return table;
  }

  /** The line starts with its code. */
  static LuaTable error(String line) {
    return table(ERR, LuaString.of(line));
  }

  /**
   * The error that a function of the {@code redis} table raises. It has no source position before
   * its text.
   */
  static LuaError failure(String line) {
    return LuaError.withValue(error(line));
  }

  /** An end to the script that {@code pcall} does not stop. */
  static LuaError abort(String line) {
    return LuaError.uncatchable(error(line));
  }

  /** The part of a string that a status or error line shows. */
  static String line(LuaString text) {
    return Bytes.excerpt(text.bytes(), MAX_LINE_BYTES);
  }

  static String errorLine(LuaString text) {
    return withoutFinalBreaks(line(text));
  }

  private static String withoutFinalBreaks(String line) {
    int end = line.length();
    while (end > 0 && isBreak(line.charAt(end - 1))) {
      end--;
    }
    return line.substring(0, end);
  }

  static String withoutOuterBreaks(String line) {
    int start = 0;
    while (start < line.length() && isBreak(line.charAt(start))) {
      start++;
    }
    return withoutFinalBreaks(line.substring(start));
  }

  private static boolean isBreak(char letter) {
    return letter == '\r' || letter == '\n';
  }
}
