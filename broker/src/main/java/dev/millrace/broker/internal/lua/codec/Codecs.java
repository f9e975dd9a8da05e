package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaTable;

/** Puts {@code cjson}, {@code cmsgpack} and {@code struct} into a table of globals. */
public final class Codecs {
  /** At this depth of nesting, a reader or writer moves to a large stack. */
  static final int DEPTH_NEEDING_LARGE_STACK = 48;

  private Codecs() {}

  public static void install(LuaTable globals) {
    new JsonLibrary().install(Library.named("cjson", globals));
    MessagePackLibrary.install(Library.named("cmsgpack", globals));
    StructLibrary.install(Library.named("struct", globals));
  }

  /** Appends the low {@code size} bytes of a value. Those past the eighth are zero. */
  static void writeInteger(ByteBuilder out, long value, int size, boolean bigEndian) {
    for (int i = 0; i < size; i++) {
      int significance = bigEndian ? size - 1 - i : i;
      out.append(significance < Long.BYTES ? (int) (value >>> (8 * significance)) : 0);
    }
  }

  /** Reads an unsigned value, of which the low 64 bits are kept. */
  static long readInteger(byte[] data, int offset, int size, boolean bigEndian) {
    long value = 0;
    for (int i = 0; i < size; i++) {
      value = (value << 8) | (data[offset + (bigEndian ? i : size - 1 - i)] & 0xff);
    }
    return value;
  }

  static long signExtend(long value, int size) {
    int spareBits = Long.SIZE - 8 * Math.min(size, Long.BYTES);
    return (value << spareBits) >> spareBits;
  }
}
