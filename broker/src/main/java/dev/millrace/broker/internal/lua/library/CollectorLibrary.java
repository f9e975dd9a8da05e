package dev.millrace.broker.internal.lua.library;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.Library;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import org.jspecify.annotations.Nullable;

/** {@code collectgarbage} and {@code gcinfo}. A script may not steer the host's collector. */
final class CollectorLibrary {
  /** Stands for the libraries themselves, so that the count is never zero. */
  private static final double BASE_KILOBYTES = 32;

  private double pause = 200;
  private double stepMultiplier = 200;

  void install(Library library) {
    library.fixed("gcinfo", (state, a, b, c) -> kilobytes(state));
    library.fixed(
        "collectgarbage",
        (state, option, value, c) ->
            control(
                state,
                option == null ? "collect" : Arguments.string(state, option, 1).toCString(),
                value));
  }

  private Object control(LuaState state, String option, @Nullable Object value) {
    int setting = Arguments.integer(state, value, 2, 0);
    return switch (option) {
      case "collect", "stop", "restart" -> 0.0;
      case "count" -> kilobytes(state);
      case "step" -> true;
      case "setpause" -> {
        double previous = pause;
        pause = setting;
        yield previous;
      }
      case "setstepmul" -> {
        double previous = stepMultiplier;
        stepMultiplier = setting;
        yield previous;
      }
      default -> throw Arguments.bad(state, 1, "invalid option '" + option + "'");
    };
  }

  private static double kilobytes(LuaState state) {
    return BASE_KILOBYTES + (double) (state.memory().estimatedBytes() >> 10);
  }
}
