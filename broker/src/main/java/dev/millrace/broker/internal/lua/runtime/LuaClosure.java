package dev.millrace.broker.internal.lua.runtime;

import org.jspecify.annotations.Nullable;

/** A function written in Lua, with the variables that it captured. */
public final class LuaClosure extends LuaFunction {
  final Prototype prototype;

  /** The value of each captured variable, or its {@link Cell} if it is ever assigned to. */
  public final @Nullable Object[] upvalues;

  public LuaClosure(Prototype prototype, int upvalueCount) {
    this(prototype, upvalueCount == 0 ? Results.NONE : new Object[upvalueCount]);
  }

  private LuaClosure(Prototype prototype, @Nullable Object[] upvalues) {
    this.prototype = prototype;
    this.upvalues = upvalues;
  }

  /** For compiled code: one of the functions that share this closure's upvalues, to be called. */
  public LuaClosure withPrototype(Prototype member) {
    return new LuaClosure(member, upvalues);
  }

  /** For compiled code, which then fills in the upvalues. */
  public static LuaClosure create(Prototype prototype, int upvalueCount, LuaState state) {
    LuaClosure closure = new LuaClosure(prototype, upvalueCount);
    state.memory().charge(closure, 40 + 24L * upvalueCount);
    return closure;
  }

  @Override
  @Nullable Object invoke(LuaState state, @Nullable Object[] arguments) {
    return prototype.code().run(this, arguments, state);
  }

  @Override
  @Nullable Object invoke(
      LuaState state, int count, @Nullable Object a, @Nullable Object b, @Nullable Object c) {
    return prototype.code().run(this, count, a, b, c, state);
  }
}
