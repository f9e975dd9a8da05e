package dev.millrace.broker.internal.lua.library;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.compiler.ChunkCompiler;
import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;

/** {@code load} and {@code loadstring}, which take source text only. */
final class LoadLibrary {
  /** More than any message shows of a chunk's name. */
  private static final int MAX_NAME_BYTES = 1024;

  private LoadLibrary() {}

  static void install(Library library) {
    library.fixed(
        "loadstring",
        (state, text, name, c) -> {
          LuaString source = Arguments.string(state, text, 1);
          return compile(state, source, name == null ? source : Arguments.string(state, name, 2));
        });
    library.fixed(
        "load",
        (state, reader, name, c) -> {
          LuaString chunkName =
              name == null ? LuaString.of("=(load)") : Arguments.string(state, name, 2);
          return load(state, Arguments.function(state, reader, 1), chunkName);
        });
  }

  private static Object load(LuaState state, LuaFunction reader, LuaString name) {
    ByteBuilder source = new ByteBuilder(state.memory());
    while (true) {
      Object outcome = state.protectedCall(reader);
      if (outcome instanceof LuaError error) {
        return Results.of(null, error.value());
      }
      Object value = Results.first(outcome);
      LuaString piece = value == null ? LuaString.EMPTY : Values.toLuaString(value);
      if (piece == null) {
        return Results.of(null, state.error("reader function must return a string").value());
      }
      if (piece.length() == 0) {
        return compile(state, source.build(), name);
      }
      source.append(piece.bytes());
      state.work(1);
    }
  }

  private static Object compile(LuaState state, LuaString source, LuaString name) {
    state.work(200 + source.length());
    String chunkName =
        state.memory().copy(name.bytes(), 0, Math.min(name.length(), MAX_NAME_BYTES)).toCString();
    try {
      return ChunkCompiler.compile(source.bytes(), chunkName, state.memory());
    } catch (LuaError error) {
      return Results.of(null, state.memory().charged((LuaString) requireNonNull(error.value())));
    }
  }
}
