package dev.millrace.broker.internal.script;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.NumberParser;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import org.jspecify.annotations.Nullable;

/** Writes what a script returned as its reply. It looks at no metatable, so no Lua code runs. */
final class ResultWriter {
  private static final int MAX_DEPTH = 200;
  private static final int ELEMENT_BYTES = 32;
  private static final int FORMAT_LETTERS = 3;

  private final ReplySink reply;
  private final boolean keepsBooleans;
  private final long limitBytes;
  private long measuredBytes;

  private enum Shape {
    ERROR(Fields.ERR),
    STATUS(Fields.OK),
    DOUBLE(Fields.DOUBLE),
    BIG_NUMBER(Fields.BIG_NUMBER),
    VERBATIM(Fields.VERBATIM),
    MAP(Fields.MAP),
    SET(Fields.SET),
    ARRAY(LuaString.EMPTY);

    @SuppressWarnings("ImmutableEnumChecker") // A LuaString changes only to cache its hash.
    final LuaString field;

    Shape(LuaString field) {
      this.field = field;
    }

    static Shape of(LuaTable table) {
      if (table.get(Fields.ERR) instanceof LuaString) {
        return ERROR;
      } else if (table.get(Fields.OK) instanceof LuaString) {
        return STATUS;
      } else if (table.get(Fields.DOUBLE) instanceof Double) {
        return DOUBLE;
      } else if (table.get(Fields.BIG_NUMBER) instanceof LuaString) {
        return BIG_NUMBER;
      } else if (table.get(Fields.VERBATIM) instanceof LuaTable parts
          && parts.get(Fields.FORMAT) instanceof LuaString
          && parts.get(Fields.STRING) instanceof LuaString) {
        return VERBATIM;
      } else if (table.get(Fields.MAP) instanceof LuaTable) {
        return MAP;
      }
      return table.get(Fields.SET) instanceof LuaTable ? SET : ARRAY;
    }
  }

  private ResultWriter(ReplySink reply, boolean keepsBooleans, long limitBytes) {
    this.reply = reply;
    this.keepsBooleans = keepsBooleans;
    this.limitBytes = limitBytes;
  }

  /**
   * Writes the whole reply, or nothing.
   *
   * @param keepsBooleans whether the script has asked for RESP3
   * @throws ErrorReply if the result is too deep or too large to send
   */
  static void write(
      @Nullable Object result, ReplySink reply, boolean keepsBooleans, long limitBytes) {
    ResultWriter writer = new ResultWriter(reply, keepsBooleans, limitBytes);
    if (result instanceof LuaTable table) {
      // A table may hold itself, or one table many times over.
      writer.measure(table, 0);
    }
    writer.write(result);
  }

  private void measure(@Nullable Object value, int depth) {
    measuredBytes += ELEMENT_BYTES + (value instanceof LuaString text ? text.length() : 0);
    if (measuredBytes > limitBytes) {
      throw new ErrorReply(
          "ERR Script reply is larger than its limit of " + limitBytes + " bytes.");
    }
    if (!(value instanceof LuaTable table)) {
      return;
    }
    if (depth == MAX_DEPTH) {
      throw new ErrorReply("ERR reached lua stack limit");
    }
    Shape shape = Shape.of(table);
    switch (shape) {
      case ARRAY -> {
        for (int i = 1; table.get(i) != null; i++) {
          measure(table.get(i), depth + 1);
        }
      }
      case MAP, SET -> {
        LuaTable members = inner(table, shape);
        for (int at = members.advance(0); at != 0; at = members.advance(at)) {
          measure(members.keyAt(at), depth + 1);
          measure(shape == Shape.MAP ? members.valueAt(at) : null, depth + 1);
        }
      }
      case VERBATIM -> measure(inner(table, shape).get(Fields.STRING), depth);
      default -> measure(table.get(shape.field), depth);
    }
  }

  private void write(@Nullable Object value) {
    if (value instanceof LuaString text) {
      reply.bulk(text.bytes());
    } else if (value instanceof Double number) {
      reply.integer(NumberParser.truncate(number));
    } else if (value instanceof LuaTable table) {
      writeTable(table);
    } else if (value instanceof Boolean flag && keepsBooleans) {
      reply.bool(flag);
    } else if (Boolean.TRUE.equals(value)) {
      reply.integer(1);
    } else {
      reply.nullBulk();
    }
  }

  private void writeTable(LuaTable table) {
    Shape shape = Shape.of(table);
    switch (shape) {
      case ERROR -> reply.error(Fields.errorLine(string(table, shape.field)));
      case STATUS -> reply.simple(Fields.line(string(table, shape.field)));
      case DOUBLE -> reply.doubleValue((Double) requireNonNull(table.get(shape.field)));
      case BIG_NUMBER -> reply.bigNumber(onOneLine(string(table, shape.field)));
      case VERBATIM -> writeVerbatim(inner(table, shape));
      case MAP, SET -> writeMembers(inner(table, shape), shape == Shape.MAP);
      case ARRAY -> writeArray(table);
    }
  }

  private void writeArray(LuaTable table) {
    int length = 0;
    while (table.get(length + 1) != null) {
      length++;
    }
    reply.array(length);
    for (int i = 1; i <= length; i++) {
      write(table.get(i));
    }
  }

  private void writeMembers(LuaTable members, boolean withValues) {
    int count = 0;
    for (int at = members.advance(0); at != 0; at = members.advance(at)) {
      count++;
    }
    if (withValues) {
      reply.map(count);
    } else {
      reply.set(count);
    }
    for (int at = members.advance(0); at != 0; at = members.advance(at)) {
      write(members.keyAt(at));
      if (withValues) {
        write(members.valueAt(at));
      }
    }
  }

  private void writeVerbatim(LuaTable parts) {
    String format = Fields.line(string(parts, Fields.FORMAT)) + " ".repeat(FORMAT_LETTERS);
    reply.verbatim(format.substring(0, FORMAT_LETTERS), string(parts, Fields.STRING).bytes());
  }

  private static byte[] onOneLine(LuaString text) {
    return LuaString.of(text.toString().replace('\r', ' ').replace('\n', ' ')).bytes();
  }

  private static LuaString string(LuaTable table, LuaString field) {
    return (LuaString) requireNonNull(table.get(field));
  }

  private static LuaTable inner(LuaTable table, Shape shape) {
    return (LuaTable) requireNonNull(table.get(shape.field));
  }
}
