package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.NumberParser;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code struct} table. */
final class StructLibrary {
  private StructLibrary() {}

  static void install(Library library) {
    library.variadic("pack", StructLibrary::pack);
    library.fixed("unpack", StructLibrary::unpack);
    library.fixed("size", (state, format, b, c) -> size(state, new StructFormat(state, format)));
  }

  private static Object pack(LuaState state, @Nullable Object[] arguments) {
    StructFormat field = new StructFormat(state, Results.at(arguments, 0));
    ByteBuilder out = new ByteBuilder(state.memory());
    int position = 1;
    while (field.next()) {
      out.repeat(0, field.padding(out.length()));
      if (field.option == 'x') {
        out.append(0);
        continue;
      }
      boolean text = field.option == 'c' || field.option == 's';
      Object value = Results.at(arguments, position++);
      if (position == arguments.length + 1) {
        throw Arguments.bad(state, position, (text ? "string" : "number") + " expected, got nil");
      }
      if (text) {
        byte[] bytes = Arguments.string(state, value, position).bytes();
        if (bytes.length < field.size) {
          throw Arguments.bad(state, position + 1, "string too short");
        }
        out.append(bytes, 0, field.size == 0 ? bytes.length : field.size);
        out.repeat(0, field.option == 's' ? 1 : 0);
      } else {
        Codecs.writeInteger(
            out,
            toBits(field.option, Arguments.number(state, value, position)),
            field.size,
            field.bigEndian);
      }
    }
    state.workOnBytes(out.length());
    return out.build();
  }

  private static long toBits(char option, double number) {
    return switch (option) {
      case 'f' -> Float.floatToRawIntBits((float) number);
      case 'd' -> Double.doubleToRawLongBits(number);
      default -> NumberParser.truncateUnsigned(number);
    };
  }

  private static double fromBits(StructFormat field, long bits) {
    return switch (field.option) {
      case 'f' -> Float.intBitsToFloat((int) bits);
      case 'd' -> Double.longBitsToDouble(bits);
      default ->
          Character.isLowerCase(field.option)
              ? (double) Codecs.signExtend(bits, field.size)
              : NumberParser.unsignedToDouble(bits);
    };
  }

  private static Object unpack(
      LuaState state, @Nullable Object format, @Nullable Object subject, @Nullable Object start) {
    StructFormat field = new StructFormat(state, format);
    byte[] data = Arguments.string(state, subject, 2).bytes();
    long offset = Arguments.wideInteger(state, start, 3, 1) - 1;
    if (offset == -1) {
      throw Arguments.bad(state, 3, "offset must be 1 or greater");
    }
    state.workOnBytes(data.length);
    List<Object> values = new ArrayList<>();
    while (field.next()) {
      offset += field.padding(offset);
      int from = requireBytes(state, data, offset, field.size);
      if (values.size() >= LuaState.MAX_RESULTS - 3) {
        throw state.error("stack overflow (too many results)");
      }
      long size = field.size;
      if (field.option == 's') {
        size = terminatedLength(state, data, from) + 1L;
        values.add(state.memory().copy(data, from, from + (int) size - 1));
      } else if (field.option == 'c') {
        size = size == 0 ? takeLength(state, values) : size;
        values.add(
            state.memory().copy(data, requireBytes(state, data, from, size), from + (int) size));
      } else if (field.option != 'x') {
        values.add(fromBits(field, Codecs.readInteger(data, from, field.size, field.bigEndian)));
      }
      offset += size;
    }
    values.add(offset + 1.0);
    return values.toArray();
  }

  private static int requireBytes(LuaState state, byte[] data, long offset, long size) {
    if (offset < 0 || size < 0 || size > data.length - offset) {
      throw Arguments.bad(state, 2, "data string too short");
    }
    return (int) offset;
  }

  private static int terminatedLength(LuaState state, byte[] data, int from) {
    for (int i = from; i < data.length; i++) {
      if (data[i] == 0) {
        return i - from;
      }
    }
    throw state.error("unfinished string in data");
  }

  /** {@code c0} takes its length from the value before it, which is then not returned. */
  private static long takeLength(LuaState state, List<Object> values) {
    Double length = values.isEmpty() ? null : Values.toNumber(values.remove(values.size() - 1));
    if (length == null) {
      throw state.error("format 'c0' needs a previous size");
    }
    return NumberParser.truncate(length);
  }

  private static double size(LuaState state, StructFormat field) {
    long total = 0;
    while (field.next()) {
      if (field.option == 's' || (field.option == 'c' && field.size == 0)) {
        throw Arguments.bad(
            state, 1, "option '" + (field.option == 's' ? "s" : "c0") + "' has no fixed size");
      }
      total += (long) field.padding(total) + field.size;
    }
    return (double) total;
  }
}
