package dev.millrace.broker.internal.lua.runtime;

import org.jspecify.annotations.Nullable;

/**
 * Makes Lua functions out of Java code.
 *
 * <p>A body returns {@link Results} and fails by throwing a {@link LuaError}, usually from {@link
 * LuaState#error} or {@link Arguments}. It runs on the thread that entered the runtime or on a
 * helper thread; only one of them runs at a time, and each sees what the others wrote.
 */
public final class NativeFunction {
  private NativeFunction() {}

  /** A body that takes any number of arguments. It may keep the array, but not change it. */
  @FunctionalInterface
  public interface Variadic {
    @Nullable Object call(LuaState state, @Nullable Object[] arguments);
  }

  /** A body that needs at most three arguments, and so no array. Absent ones are null. */
  @FunctionalInterface
  public interface Fixed {
    @Nullable Object call(
        LuaState state, @Nullable Object a, @Nullable Object b, @Nullable Object c);
  }

  public static LuaFunction variadic(Variadic body) {
    return new LuaFunction() {
      @Override
      @Nullable Object invoke(LuaState state, @Nullable Object[] arguments) {
        state.work(8 + arguments.length);
        state.argumentCount = arguments.length;
        return body.call(state, arguments);
      }

      @Override
      @Nullable Object invoke(
          LuaState state, int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
        return invoke(state, Results.pack(count, a, b, c));
      }
    };
  }

  public static LuaFunction fixed(Fixed body) {
    return new LuaFunction() {
      @Override
      @Nullable Object invoke(LuaState state, @Nullable Object[] arguments) {
        return invoke(
            state,
            arguments.length,
            Results.at(arguments, 0),
            Results.at(arguments, 1),
            Results.at(arguments, 2));
      }

      @Override
      @Nullable Object invoke(
          LuaState state, int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
        state.argumentCount = count;
        return body.call(state, a, b, c);
      }
    };
  }
}
