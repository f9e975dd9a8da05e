package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/** Reads MessagePack. Like Redis's reader, it knows neither binary nor extension types. */
final class MessagePackReader {
  private static final int MAX_DEPTH = LuaState.MAX_RESULTS / 2;

  /** A header's count is trusted only so far before the entries are seen. */
  private static final int MAX_PRESIZED_ENTRIES = 16;

  private final LuaState state;
  private final byte[] data;
  private int position;

  MessagePackReader(LuaState state, byte[] data, int position) {
    this.state = state;
    this.data = data;
    this.position = position;
    state.workOnBytes(data.length - position);
  }

  boolean hasMore() {
    return position < data.length;
  }

  double position() {
    return position;
  }

  @Nullable Object value(int depth) {
    int tag = data[take(1)] & 0xff;
    if (tag < 0x80 || tag >= 0xe0) {
      return (double) (byte) tag;
    }
    if (tag < 0xa0) {
      return table(tag < 0x90, tag & 0x0f, depth);
    }
    if (tag < 0xc0) {
      return string(tag & 0x1f);
    }
    return switch (tag) {
      case 0xc0 -> null;
      case 0xc2 -> false;
      case 0xc3 -> true;
      case 0xca -> (double) Float.intBitsToFloat((int) integer(4));
      case 0xcb -> Double.longBitsToDouble(integer(8));
      case 0xcc, 0xcd, 0xce, 0xcf -> (double) integer(1 << (tag - 0xcc));
      case 0xd0, 0xd1, 0xd2, 0xd3 ->
          (double) Codecs.signExtend(integer(1 << (tag - 0xd0)), 1 << (tag - 0xd0));
      case 0xd9, 0xda, 0xdb -> string(integer(1 << (tag - 0xd9)));
      case 0xdc, 0xdd -> table(false, integer(2 << (tag - 0xdc)), depth);
      case 0xde, 0xdf -> table(true, integer(2 << (tag - 0xde)), depth);
      default -> throw state.error("Bad data format in input.");
    };
  }

  private LuaTable table(boolean map, long count, int depth) {
    if (depth >= MAX_DEPTH) {
      throw state.error("stack overflow (in function mp_decode_to_lua_array)");
    }
    return depth == Codecs.DEPTH_NEEDING_LARGE_STACK
        ? state.withLargeStack(() -> entries(map, count, depth + 1))
        : entries(map, count, depth + 1);
  }

  private LuaTable entries(boolean map, long count, int depth) {
    // An array grows item by item, as on Redis, so that "#" agrees when it holds nils.
    LuaTable table =
        Indexing.newTable(
            0,
            map && hasMore() && isShortString(data[position])
                ? (int) Math.min(count, MAX_PRESIZED_ENTRIES)
                : 0,
            state);
    for (long i = 1; i <= count; i++) {
      state.work(2);
      if (map) {
        Object key = value(depth);
        Object value = value(depth);
        table.put(Indexing.validKey(key, state, null), value, state.memory());
      } else {
        table.put((int) i, value(depth), state.memory());
      }
    }
    return table;
  }

  private static boolean isShortString(byte tag) {
    return (tag & 0xe0) == 0xa0;
  }

  private LuaString string(long length) {
    return state.memory().copy(data, take(length), position);
  }

  private long integer(int size) {
    return Codecs.readInteger(data, take(size), size, true);
  }

  /** Steps over some bytes, and returns where they begin. */
  private int take(long count) {
    if (count > data.length - position) {
      throw state.error("Missing bytes in input.");
    }
    position += (int) count;
    return position - (int) count;
  }
}
