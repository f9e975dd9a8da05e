package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code cmsgpack} table.
 *
 * <p>It does not stand on msgpack-core, whose buffers use {@code sun.misc.Unsafe}: from Java 24 on,
 * that prints a warning in the user's JVM unless a flag is given.
 */
final class MessagePackLibrary {
  private MessagePackLibrary() {}

  static void install(Library library) {
    library.text("_NAME", "cmsgpack");
    library.text("_VERSION", "lua-cmsgpack 0.4.0");
    library.variadic(
        "pack",
        (state, values) -> {
          if (values.length == 0) {
            throw Arguments.bad(state, 0, "MessagePack pack needs input.");
          }
          return new MessagePackWriter(state).write(values);
        });
    library.fixed(
        "unpack",
        (state, data, b, c) -> unpack(state, Arguments.string(state, data, 1).bytes(), 0, 0));
    library.fixed(
        "unpack_one",
        (state, data, start, c) -> {
          int offset = Arguments.integer(state, start, 2, 0);
          return unpack(state, Arguments.string(state, data, 1).bytes(), 1, offset);
        });
    library.fixed(
        "unpack_limit",
        (state, data, count, start) -> {
          int limit = Arguments.integer(state, count, 2);
          int offset = Arguments.integer(state, start, 3, 0);
          return unpack(state, Arguments.string(state, data, 1).bytes(), limit, offset);
        });
  }

  /** With neither a limit nor an offset, all the values. Otherwise the next offset comes first. */
  private static @Nullable Object unpack(LuaState state, byte[] data, int limit, int offset) {
    if (offset < 0 || limit < 0) {
      throw state.error(
          "Invalid request to unpack with offset of "
              + offset
              + " and limit of "
              + data.length
              + ".");
    }
    if (offset > data.length) {
      throw state.error(
          "Start offset " + offset + " greater than input length " + data.length + ".");
    }
    boolean all = limit == 0 && offset == 0;
    MessagePackReader reader = new MessagePackReader(state, data, offset);
    List<@Nullable Object> values = new ArrayList<>(2);
    while (reader.hasMore() && (all || values.size() < limit)) {
      if (values.size() == LuaState.MAX_RESULTS - 1) {
        throw state.error(
            "stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)");
      }
      values.add(reader.value(0));
    }
    if (!all) {
      values.add(0, reader.hasMore() ? reader.position() : -1.0);
    }
    return values.size() == 1 ? values.get(0) : values.toArray();
  }
}
