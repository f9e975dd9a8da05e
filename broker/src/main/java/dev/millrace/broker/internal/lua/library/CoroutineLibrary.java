package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.runtime.LuaCoroutine;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.NativeFunction;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The {@code coroutine} table. */
final class CoroutineLibrary {
  private static final int COROUTINE_BYTES = 96;

  private CoroutineLibrary() {}

  static void install(Library library) {
    library.fixed("create", (state, body, b, c) -> create(state, body));
    library.fixed("wrap", (state, body, b, c) -> wrap(create(state, body)));
    library.variadic(
        "resume",
        (state, arguments) ->
            BaseLibrary.withStatus(
                state,
                coroutine(state, Results.at(arguments, 0))
                    .resume(state, Results.from(arguments, 1))));
    library.variadic("yield", LuaCoroutine::suspend);
    library.fixed("running", (state, a, b, c) -> state.coroutine());
    library.fixed(
        "status",
        (state, subject, b, c) ->
            LuaString.of(coroutine(state, subject).status().name().toLowerCase(Locale.ROOT)));
  }

  private static LuaCoroutine create(LuaState state, @Nullable Object body) {
    if (!(body instanceof LuaClosure closure)) {
      throw Arguments.bad(state, 1, "Lua function expected");
    }
    LuaCoroutine coroutine = new LuaCoroutine(closure);
    state.memory().charge(coroutine, COROUTINE_BYTES);
    return coroutine;
  }

  private static LuaFunction wrap(LuaCoroutine coroutine) {
    return NativeFunction.variadic(
        (state, arguments) -> {
          Object outcome = coroutine.resume(state, arguments);
          if (outcome instanceof LuaError error) {
            throw BaseLibrary.positioned(state, error.value(), 1);
          }
          return outcome;
        });
  }

  private static LuaCoroutine coroutine(LuaState state, @Nullable Object value) {
    if (value instanceof LuaCoroutine coroutine) {
      return coroutine;
    }
    throw Arguments.bad(state, 1, "coroutine expected");
  }
}
