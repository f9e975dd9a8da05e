package dev.millrace.broker.internal.lua.runtime;

import org.jspecify.annotations.Nullable;

/**
 * A Lua function. A host makes one with {@link NativeFunction}, and calls one with {@link
 * LuaState#call}, which counts the depth and finishes tail calls.
 */
public abstract class LuaFunction {
  /** How many arguments a call can pass without an array. */
  public static final int DIRECT_ARGUMENTS = 3;

  LuaFunction() {}

  abstract @Nullable Object invoke(LuaState state, @Nullable Object[] arguments);

  /** The arguments past {@code count} are null. */
  abstract @Nullable Object invoke(
      LuaState state, int count, @Nullable Object a, @Nullable Object b, @Nullable Object c);
}
