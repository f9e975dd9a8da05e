package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaTable;
import org.jspecify.annotations.Nullable;

/**
 * The state of a generic {@code for}. Over {@code pairs} and {@code ipairs} it walks the table
 * itself, with no calls and no lookups by key.
 */
public final class ForLoop {
  /** The function {@code next}. */
  public static final LuaFunction NEXT = NativeFunction.fixed(ForLoop::next);

  /** The iterator that {@code pairs} returns, which in Lua 5.1 is a second copy of {@code next}. */
  public static final LuaFunction PAIRS_STEP = NativeFunction.fixed(ForLoop::next);

  /** The iterator that {@code ipairs} returns. */
  public static final LuaFunction IPAIRS_STEP = NativeFunction.fixed(ForLoop::nextItem);

  private final @Nullable Object iterator;
  private final @Nullable Object subject;
  private final @Nullable LuaTable walked;
  private int cursor;
  private @Nullable Object key;
  private @Nullable Object value;
  private @Nullable Object results;

  private ForLoop(@Nullable Object iterator, @Nullable Object subject, @Nullable Object control) {
    this.iterator = iterator;
    this.subject = subject;
    this.key = control;
    boolean fromStart =
        iterator == IPAIRS_STEP
            ? Comparison.equalsNumber(control, 0)
            : (iterator == PAIRS_STEP || iterator == NEXT) && control == null;
    this.walked = fromStart && subject instanceof LuaTable table ? table : null;
  }

  public static ForLoop start(
      @Nullable Object iterator, @Nullable Object subject, @Nullable Object control) {
    return new ForLoop(iterator, subject, control);
  }

  /** Checks the start, limit or step of a numeric {@code for}. */
  public static double bound(@Nullable Object value, String role, LuaState state, Site site) {
    Double number = Values.toNumber(value);
    if (number == null) {
      state.site = site;
      throw state.error("'for' " + role + " must be a number");
    }
    return number;
  }

  public static boolean inRange(double index, double limit, double step) {
    return step > 0 ? index <= limit : limit <= index;
  }

  public boolean advance(LuaState state, Site site) {
    state.iterate(site);
    if (walked == null) {
      return callIterator(state, site);
    }
    if (iterator == IPAIRS_STEP) {
      value = walked.get(++cursor);
      return value != null;
    }
    cursor = walked.advance(cursor);
    if (cursor == 0) {
      return false;
    }
    key = walked.keyAt(cursor);
    value = walked.valueAt(cursor);
    return true;
  }

  /** The value of the loop's variable at this index from 0. */
  public @Nullable Object variable(int index) {
    if (index == 0) {
      return walked != null && iterator == IPAIRS_STEP ? (Object) (double) cursor : key;
    }
    return index == 1 ? value : Results.get(results, index);
  }

  private boolean callIterator(LuaState state, Site site) {
    state.site = site;
    if (!(iterator instanceof LuaFunction) && state.metatableOf(iterator) == null) {
      throw state.typeError("call", iterator, -1);
    }
    results = state.callBack(iterator, subject, key);
    key = Results.first(results);
    value = Results.get(results, 1);
    return key != null;
  }

  private static @Nullable Object next(
      LuaState state, @Nullable Object subject, @Nullable Object key, @Nullable Object unused) {
    LuaTable table = Arguments.table(state, subject, 1);
    int cursor = key == null ? 0 : table.cursorOf(key);
    if (cursor < 0) {
      throw LuaError.withMessage("invalid key to 'next'");
    }
    cursor = table.advance(cursor);
    return cursor == 0 ? null : Results.of(table.keyAt(cursor), table.valueAt(cursor));
  }

  private static Object nextItem(
      LuaState state,
      @Nullable Object subject,
      @Nullable Object previous,
      @Nullable Object unused) {
    int index = Arguments.integer(state, previous, 2) + 1;
    Object item = Arguments.table(state, subject, 1).get(index);
    return item == null ? Results.NONE : Results.of((double) index, item);
  }
}
