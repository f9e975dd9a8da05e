package dev.millrace.broker.internal.lua.runtime;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The result or failure of a task, carried from the thread that ran it to the one that waits. */
final class Outcome<T extends @Nullable Object> {
  private @Nullable T result;
  private @Nullable Throwable failure;

  void capture(Supplier<T> task) {
    try {
      result = task.get();
    } catch (Relay.Closed closed) {
      throw closed;
    } catch (RuntimeException | Error e) {
      failure = e;
    }
  }

  void rethrowFailure() {
    if (failure instanceof RuntimeException exception) {
      throw exception;
    }
    if (failure instanceof Error error) {
      throw error;
    }
  }

  @SuppressWarnings("NullAway") // The result is null only if the task, and so T, allowed it.
  T get() {
    rethrowFailure();
    return result;
  }
}
