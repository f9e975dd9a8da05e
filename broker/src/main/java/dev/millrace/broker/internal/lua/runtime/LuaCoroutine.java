package dev.millrace.broker.internal.lua.runtime;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.lua.value.LuaError;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A Lua coroutine. Once started it holds a helper thread, so one that is still suspended when its
 * run ends is dead from then on.
 */
public final class LuaCoroutine {
  /** The answers of {@code coroutine.status}. */
  public enum Status {
    SUSPENDED,
    RUNNING,
    NORMAL,
    DEAD
  }

  final LuaFunction body;
  private Status status = Status.SUSPENDED;
  private @Nullable LuaState state;
  private @Nullable Relay relay;

  /**
   * The thread waiting on the other side: the resumer while this runs, and this one's otherwise.
   */
  private @Nullable Thread waiting;

  private int callbacksAtResume;
  private @Nullable Object passed;
  private @Nullable Outcome<@Nullable Object> ending;

  public LuaCoroutine(LuaFunction body) {
    this.body = body;
  }

  public Status status() {
    return relay != null && relay.isClosed() ? Status.DEAD : status;
  }

  /**
   * Runs until the next yield or the end. Returns {@link Results}, or a catchable {@link LuaError}.
   */
  public @Nullable Object resume(LuaState resumer, @Nullable Object[] arguments) {
    if (status() != Status.SUSPENDED) {
      return LuaError.withMessage(
          "cannot resume " + status().name().toLowerCase(Locale.ROOT) + " coroutine");
    }
    resumer.checkNesting();
    resumer.work(100);
    LuaCoroutine parent = resumer.coroutine;
    status = Status.RUNNING;
    if (parent != null) {
      parent.status = Status.NORMAL;
    }
    callbacksAtResume = resumer.callbacks + 1;
    try {
      if (state == null) {
        start(resumer, arguments);
      } else {
        state.callbacks = callbacksAtResume;
        switchSides(arguments);
      }
    } finally {
      status = ending == null ? Status.SUSPENDED : Status.DEAD;
      if (parent != null) {
        parent.status = Status.RUNNING;
      }
    }
    return ending == null ? passed : ending.get();
  }

  /** Suspends the running coroutine, and returns the values that it is next resumed with. */
  public static @Nullable Object suspend(LuaState state, @Nullable Object[] values) {
    LuaCoroutine self = state.coroutine;
    if (self == null || state.callbacks > self.callbacksAtResume) {
      throw LuaError.withMessage("attempt to yield across metamethod/C-call boundary");
    }
    self.switchSides(values);
    return self.passed;
  }

  private void start(LuaState resumer, @Nullable Object[] arguments) {
    LuaState fresh = new LuaState(resumer.run, this);
    fresh.callbacks = resumer.callbacks;
    waiting = Thread.currentThread();
    Relay threads = resumer.run.relay();
    threads.startCoroutine(
        () -> {
          state = fresh;
          relay = threads;
          Outcome<@Nullable Object> outcome = new Outcome<>();
          outcome.capture(() -> fresh.protectedCall(body, arguments));
          ending = outcome;
          state = null;
          return requireNonNull(waiting);
        });
  }

  private void switchSides(@Nullable Object[] values) {
    Thread other = requireNonNull(waiting);
    waiting = Thread.currentThread();
    passed = values;
    requireNonNull(relay).handTo(other);
  }
}
