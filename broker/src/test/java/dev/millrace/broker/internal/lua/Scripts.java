package dev.millrace.broker.internal.lua;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.value.LuaError;

/** Runs source in a locked runtime, as a host would. */
final class Scripts {
  static final long BUDGET_BYTES = 32 << 20;

  final LuaRuntime runtime = new LuaRuntime();

  Scripts() {
    LuaRuntime.lock(runtime.globals());
  }

  static LuaFunction compile(String source) {
    return LuaRuntime.compile(
        source.getBytes(ISO_8859_1), "@user_script", HeapShares.WHOLE.stepBytes());
  }

  Object run(String source, Object... arguments) {
    return runtime.call(compile(source), BUDGET_BYTES, () -> {}, arguments);
  }

  /** All the results through {@code tostring}, between spaces, or the text of the error. */
  String show(String source) {
    try {
      return run("local function show(...) local t = {...} for i = 1, select('#', ...) do t[i] = tostring(t[i]) end"
              + " return table.concat(t, ' ') end return show((function() "
              + source
              + "\nend)())")
          .toString();
    } catch (LuaError error) {
      return error.getMessage();
    }
  }
}
