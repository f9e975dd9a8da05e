package dev.millrace.compat.fuzz;

import dev.millrace.broker.internal.lua.LuaRuntime;
import dev.millrace.broker.internal.lua.value.LuaError;
import java.util.concurrent.atomic.AtomicInteger;

/** Source compiles to valid bytecode and runs, or fails with a Lua error. */
public final class LuaTarget {
  private static final long BUDGET_BYTES = 1 << 20;
  private static final int MAX_HOOK_CALLS = 3;
  private static final LuaRuntime LUA = new LuaRuntime();

  private LuaTarget() {}

  public static void fuzzerInitialize() {
    LuaRuntime.lock(LUA.globals());
  }

  public static void fuzzerTestOneInput(byte[] input) {
    AtomicInteger hookCalls = new AtomicInteger();
    Runnable hook =
        () -> {
          if (hookCalls.incrementAndGet() > MAX_HOOK_CALLS) {
            throw LuaError.uncatchable(null);
          }
        };
    try {
      LUA.call(LuaRuntime.compile(input, "@user_script", BUDGET_BYTES), BUDGET_BYTES, hook);
    } catch (LuaError expected) {
      // The script's own failure.
    }
  }
}
