package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaString;
import org.jspecify.annotations.Nullable;

/**
 * Calls, as compiled code makes them. A function that ends in a tail call returns a marker, so what
 * a call gives must go through {@link #first} or {@link #all}.
 */
public final class Calls {
  /** From a part of a split function: it ran to its end. */
  public static final Object FELL_THROUGH = new Object();

  /** From a part of a split function: it met a {@code break} whose loop is outside. */
  public static final Object BROKE = new Object();

  /** An array, so that a single result is recognised by one test. */
  private static final Object TAIL_CALL = new Object[0];

  private static final LuaString CALL = LuaString.of("__call");

  private Calls() {}

  public static @Nullable Object call(
      @Nullable Object callee,
      @Nullable Object a,
      @Nullable Object b,
      @Nullable Object c,
      int count,
      LuaState state,
      Site site) {
    state.site = site;
    return callee instanceof LuaFunction function
        ? function.invoke(state, count, a, b, c)
        : dispatch(callee, Results.pack(count, a, b, c), state);
  }

  /** As {@link #call}, where the last of the {@code count} arguments stands for all its results. */
  public static @Nullable Object callOpen(
      @Nullable Object callee,
      @Nullable Object a,
      @Nullable Object b,
      @Nullable Object c,
      int count,
      LuaState state,
      Site site) {
    Object last = count == 1 ? a : count == 2 ? b : c;
    return last instanceof Object[]
        ? callWithArray(callee, spread(Results.pack(count - 1, a, b, c), last, state), state, site)
        : call(callee, a, b, c, count, state, site);
  }

  public static @Nullable Object callWithArray(
      @Nullable Object callee, @Nullable Object[] arguments, LuaState state, Site site) {
    state.site = site;
    return dispatch(callee, arguments, state);
  }

  /** Notes the site of a call that goes straight to a known function's code. */
  public static LuaState from(LuaState state, Site site) {
    state.site = site;
    return state;
  }

  public static @Nullable Object tailCall(
      @Nullable Object callee,
      @Nullable Object a,
      @Nullable Object b,
      @Nullable Object c,
      int count,
      LuaState state,
      Site site) {
    if (callee instanceof LuaFunction && !(callee instanceof LuaClosure)) {
      return call(callee, a, b, c, count, state, site);
    }
    return tailCallWithArray(callee, Results.pack(count, a, b, c), state, site);
  }

  public static @Nullable Object tailCallWithArray(
      @Nullable Object callee, @Nullable Object[] arguments, LuaState state, Site site) {
    state.site = site;
    if (!(callee instanceof LuaClosure || state.metamethod(callee, CALL) instanceof LuaClosure)) {
      return dispatch(callee, arguments, state);
    }
    state.tailCallee = callee;
    state.tailArguments = arguments;
    return TAIL_CALL;
  }

  public static @Nullable Object first(@Nullable Object returned, LuaState state) {
    return returned instanceof Object[] ? Results.first(all(returned, state)) : returned;
  }

  public static @Nullable Object all(@Nullable Object returned, LuaState state) {
    return returned == TAIL_CALL ? finishTailCalls(state) : returned;
  }

  /**
   * Appends results to the arguments before them. Recursion could otherwise grow a list for ever.
   */
  public static @Nullable Object[] spread(
      @Nullable Object[] leading, @Nullable Object results, LuaState state) {
    @Nullable Object[] all = Results.join(leading, results);
    state.memory().charge(all, 8L * all.length);
    state.work(all.length >>> 3);
    return all;
  }

  static @Nullable Object dispatch(
      @Nullable Object callee, @Nullable Object[] arguments, LuaState state) {
    if (callee instanceof LuaFunction function) {
      return function.invoke(state, arguments);
    }
    if (state.metamethod(callee, CALL) instanceof LuaFunction handler) {
      return handler.invoke(state, spread(Results.of(callee), arguments, state));
    }
    throw state.typeError(
        "call", callee, state.site == null || state.site.callee() == null ? -1 : 0);
  }

  private static @Nullable Object finishTailCalls(LuaState state) {
    Object returned;
    do {
      state.pollIfNearlyDue();
      state.site = null;
      returned = dispatch(state.tailCallee, state.tailArguments, state);
    } while (returned == TAIL_CALL);
    return returned;
  }
}
