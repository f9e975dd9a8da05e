package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.NumberParser;
import org.jspecify.annotations.Nullable;

/** One call of {@code cmsgpack.pack}. Every value takes its shortest form. */
final class MessagePackWriter {
  /** A table nested deeper than this is written as nil, which also ends a cycle. */
  private static final int MAX_DEPTH = 16;

  private final LuaState state;
  private final ByteBuilder out;

  MessagePackWriter(LuaState state) {
    this.state = state;
    this.out = new ByteBuilder(state.memory());
  }

  LuaString write(@Nullable Object[] values) {
    for (Object value : values) {
      value(value, 0);
    }
    return out.build();
  }

  private void value(@Nullable Object value, int depth) {
    state.work(2);
    if (value instanceof LuaString string) {
      string(string.bytes());
    } else if (value instanceof Double number) {
      number(number);
    } else if (value instanceof Boolean flag) {
      out.append(flag ? 0xc3 : 0xc2);
    } else if (value instanceof LuaTable table && depth < MAX_DEPTH) {
      table(table, depth + 1);
    } else {
      out.append(0xc0);
    }
  }

  private void string(byte[] text) {
    if (text.length < 32) {
      out.append(0xa0 | text.length);
    } else {
      sized(0xd9, text.length, unsignedSizeBits(text.length));
    }
    out.append(text);
    state.workOnBytes(text.length);
  }

  private void number(double number) {
    long whole = NumberParser.truncate(number);
    if ((double) whole != number) {
      boolean fitsFloat = (float) number == number;
      out.append(fitsFloat ? 0xca : 0xcb);
      Codecs.writeInteger(
          out,
          fitsFloat ? Float.floatToRawIntBits((float) number) : Double.doubleToRawLongBits(number),
          fitsFloat ? 4 : 8,
          true);
    } else if (whole >= -32 && whole < 128) {
      out.append((int) whole);
    } else if (whole > 0) {
      sized(0xcc, whole, unsignedSizeBits(whole));
    } else {
      sized(0xd0, whole, unsignedSizeBits(~whole << 1));
    }
  }

  private void table(LuaTable table, int depth) {
    int count = 0;
    double largestKey = 0;
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      count++;
      largestKey =
          table.keyAt(cursor) instanceof Double key && key > 0 && key == key.intValue()
              ? Math.max(largestKey, key)
              : Double.POSITIVE_INFINITY;
    }
    if (largestKey == count) {
      header(0x90, 0xdc, count);
      for (int i = 1; i <= count; i++) {
        value(table.get(i), depth);
      }
      return;
    }
    header(0x80, 0xde, count);
    for (int cursor = table.advance(0); cursor != 0; cursor = table.advance(cursor)) {
      value(table.keyAt(cursor), depth);
      value(table.valueAt(cursor), depth);
    }
  }

  private void header(int shortTag, int twoByteTag, int count) {
    if (count < 16) {
      out.append(shortTag | count);
    } else {
      sized(twoByteTag - 1, count, Math.max(1, unsignedSizeBits(count)));
    }
  }

  /** Writes a value of {@code 1 << sizeBits} bytes. The tags of a family follow that order. */
  private void sized(int oneByteTag, long value, int sizeBits) {
    out.append(oneByteTag + sizeBits);
    Codecs.writeInteger(out, value, 1 << sizeBits, true);
  }

  private static int unsignedSizeBits(long value) {
    return value >>> 8 == 0 ? 0 : value >>> 16 == 0 ? 1 : value >>> 32 == 0 ? 2 : 3;
  }
}
