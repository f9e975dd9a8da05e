package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import org.jspecify.annotations.Nullable;

/** What the main script and its coroutines share during one call from the host. */
public final class Run {
  private static final long HELPER_POLL_GAP_NANOS = 1_000_000;

  final LuaTable globals;
  final LuaTable stringMetatable;
  final MemoryBudget memory;
  private final Runnable hook;
  private @Nullable Relay relay;
  private long lastHelperPollNanos;

  public Run(LuaTable globals, LuaTable stringMetatable, long memoryBudgetBytes, Runnable hook) {
    this.globals = globals;
    this.stringMetatable = stringMetatable;
    this.memory = new MemoryBudget(memoryBudgetBytes);
    this.hook = hook;
  }

  /** Calls the function, once, and returns its {@link Results}. No helper thread outlives this. */
  public @Nullable Object execute(@Nullable Object function, @Nullable Object[] arguments) {
    LuaState state = new LuaState(this, null);
    try {
      return state.call(function, arguments);
    } catch (LuaError error) {
      throw state.locate(error);
    } catch (OutOfMemoryError error) {
      throw state.locate(LuaError.outOfMemory());
    } finally {
      if (relay != null) {
        relay.close();
      }
    }
  }

  public long chargedBytes() {
    return memory.chargedBytes();
  }

  Relay relay() {
    if (relay == null) {
      relay = new Relay();
      lastHelperPollNanos = System.nanoTime();
    }
    return relay;
  }

  void poll() {
    if (relay == null || relay.isOnEntryThread()) {
      hook.run();
    } else if (System.nanoTime() - lastHelperPollNanos > HELPER_POLL_GAP_NANOS) {
      relay.runOnEntryThread(hook);
      lastHelperPollNanos = System.nanoTime();
    }
  }
}
