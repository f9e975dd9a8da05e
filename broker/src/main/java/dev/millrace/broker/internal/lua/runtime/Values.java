package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import dev.millrace.broker.internal.lua.value.NumberParser;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Tests and conversions of Lua values, which are plain objects.
 *
 * <table>
 *   <caption>Lua types in Java</caption>
 *   <tr><td>nil<td>{@code null}
 *   <tr><td>boolean<td>{@link Boolean#TRUE} or {@link Boolean#FALSE}
 *   <tr><td>number<td>{@link Double}, never another {@link Number}
 *   <tr><td>string<td>{@link LuaString}, never a {@link String}
 *   <tr><td>table<td>{@link LuaTable}
 *   <tr><td>function<td>{@link LuaFunction}
 *   <tr><td>thread<td>{@link LuaCoroutine}
 *   <tr><td>userdata<td>{@link LuaUserdata}
 * </table>
 */
public final class Values {
  private Values() {}

  /** Whether the value is neither nil nor false. */
  public static boolean isTrue(@Nullable Object value) {
    return value instanceof Boolean flag ? flag : value != null;
  }

  /** For compiled code: boxes a number. */
  public static Object box(double number) {
    return number;
  }

  /** A number, or the number that a string spells; otherwise null. */
  public static @Nullable Double toNumber(@Nullable Object value) {
    if (value instanceof Double number) {
      return number;
    }
    return value instanceof LuaString string ? NumberParser.parse(string.bytes()) : null;
  }

  /** A string, or a number written with 14 digits; otherwise null. */
  public static @Nullable LuaString toLuaString(@Nullable Object value) {
    if (value instanceof LuaString string) {
      return string;
    }
    return value instanceof Double number ? NumberFormat.toLuaString(number) : null;
  }

  /** Equality without metamethods. */
  public static boolean rawEquals(@Nullable Object a, @Nullable Object b) {
    if (a instanceof Double x) {
      return b instanceof Double y && x.doubleValue() == y.doubleValue();
    }
    return a == b || (a instanceof LuaString string && string.equals(b));
  }

  /** The name that {@code type} gives. */
  public static LuaString typeName(@Nullable Object value) {
    return LuaType.of(value).luaName;
  }

  private enum LuaType {
    NIL,
    BOOLEAN,
    NUMBER,
    STRING,
    TABLE,
    FUNCTION,
    THREAD,
    USERDATA;

    @SuppressWarnings("ImmutableEnumChecker") // A LuaString changes only to cache its hash.
    final LuaString luaName = LuaString.of(name().toLowerCase(Locale.ROOT));

    static LuaType of(@Nullable Object value) {
      if (value == null) {
        return NIL;
      } else if (value instanceof LuaString) {
        return STRING;
      } else if (value instanceof Double) {
        return NUMBER;
      } else if (value instanceof LuaTable) {
        return TABLE;
      } else if (value instanceof Boolean) {
        return BOOLEAN;
      } else if (value instanceof LuaFunction) {
        return FUNCTION;
      }
      return value instanceof LuaCoroutine ? THREAD : USERDATA;
    }
  }
}
