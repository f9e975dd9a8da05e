package dev.millrace.broker.internal.thread;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Hears when a thread dies that a broker or node cannot serve without, and tells those who must
 * then give up. Any thread may call. Reporting allocates nothing, since the heap may be the cause.
 */
public final class Vitals {
  private final List<Consumer<Throwable>> listeners = new ArrayList<>();
  private volatile @Nullable Throwable cause;

  /** A daemon thread, yet to be started, whose death is reported. */
  public Thread daemon(String name, Runnable work) {
    return Daemons.create(name, guard(work));
  }

  /** Starts a thread whose death is reported. */
  public void start(Thread thread) {
    thread.setUncaughtExceptionHandler((dying, failure) -> fail(failure));
    thread.start();
  }

  /** The same work, but whatever it throws is reported. */
  public Runnable guard(Runnable work) {
    return () -> {
      try {
        work.run();
      } catch (Throwable failure) {
        fail(failure);
      }
    };
  }

  /** Adds a listener, which hears of the first failure only, even if that has already come. */
  public void onFailure(Consumer<Throwable> listener) {
    Throwable known;
    synchronized (this) {
      known = cause;
      if (known == null) {
        listeners.add(listener);
      }
    }
    if (known != null) {
      listener.accept(known);
    }
  }

  /** The first failure, or null if there was none. */
  public @Nullable Throwable cause() {
    return cause;
  }

  /** Tells the listeners on this thread, the newest first: an owner comes before its parts. */
  public void fail(Throwable failure) {
    synchronized (this) {
      if (cause != null) {
        return;
      }
      cause = failure;
    }
    for (int i = listeners.size() - 1; i >= 0; i--) {
      try {
        listeners.get(i).accept(failure);
      } catch (Throwable ignored) {
        // The rest must hear of it even so, and logging may be what failed.
      }
    }
  }
}
