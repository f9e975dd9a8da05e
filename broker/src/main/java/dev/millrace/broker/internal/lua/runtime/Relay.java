package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaError;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The threads of one run, which pass a baton so that exactly one of them works at a time.
 *
 * <p>Coroutines and deep recursion each need a stack of their own, which on Java 17 means a thread.
 * Every hand-over writes and reads the volatile {@link #holder}, so the other fields, and all Lua
 * and host state, need no lock. While it waits, the thread that entered the runtime takes errands.
 */
public final class Relay implements AutoCloseable {
  /** How much of a large stack Lua frames may use. The rest is margin, and for library code. */
  static final int LARGE_STACK_BUDGET_BYTES = 32 << 20;

  static final int MAX_COROUTINES = 1000;

  private static final int MAX_LARGE_STACKS = 8;
  private static final int SPINS_BEFORE_PARKING = 200;

  private final Thread entry = Thread.currentThread();
  private final Pool large =
      new Pool(3L * LARGE_STACK_BUDGET_BYTES, MAX_LARGE_STACKS, "stack overflow");
  private final Pool small = new Pool(1 << 20, MAX_COROUTINES, "too many coroutines");
  private volatile Thread holder = entry;
  private @Nullable Supplier<Thread> errand;
  private boolean closed;

  /** The calling thread becomes the entry thread, and must also be the one to close this. */
  public Relay() {}

  /** Runs the task on a helper with a large stack, and waits for its result or failure. */
  public <T extends @Nullable Object> T onLargeStack(Supplier<T> task) {
    Outcome<T> outcome = new Outcome<>();
    Thread caller = Thread.currentThread();
    large.start(
        () -> {
          outcome.capture(task);
          return caller;
        });
    return outcome.get();
  }

  /** Passes the baton to a new job, which returns the thread to pass it on to. */
  void startCoroutine(Supplier<Thread> job) {
    small.start(job);
  }

  boolean isOnEntryThread() {
    return entry.equals(Thread.currentThread());
  }

  boolean isClosed() {
    return closed;
  }

  void runOnEntryThread(Runnable task) {
    Outcome<Boolean> outcome = new Outcome<>();
    Thread caller = Thread.currentThread();
    errand =
        () -> {
          outcome.capture(
              () -> {
                task.run();
                return true;
              });
          return caller;
        };
    handTo(entry);
    outcome.rethrowFailure();
  }

  /** Passes the baton, and waits until it comes back. */
  void handTo(Thread next) {
    release(next);
    awaitBaton();
    while (errand != null) {
      Supplier<Thread> task = errand;
      errand = null;
      release(task.get());
      awaitBaton();
    }
  }

  private void release(Thread next) {
    holder = next;
    LockSupport.unpark(next);
  }

  private void awaitBaton() {
    Thread self = Thread.currentThread();
    boolean interrupted = false;
    for (int spins = 0; !self.equals(holder); spins++) {
      if (spins < SPINS_BEFORE_PARKING) {
        Thread.onSpinWait();
      } else {
        LockSupport.park(this);
        interrupted |= Thread.interrupted();
      }
    }
    if (interrupted) {
      self.interrupt();
    }
    if (closed) {
      throw new Closed();
    }
  }

  /** Unwinds every helper, suspended coroutines too, and waits for it to end. */
  @Override
  public void close() {
    closed = true;
    large.stop();
    small.stop();
  }

  /** Unwinds a helper's stack. */
  static final class Closed extends RuntimeException {
    private static final long serialVersionUID = 1;

    Closed() {
      super(null, null, false, false);
    }
  }

  private final class Pool {
    private final long stackBytes;
    private final int limit;
    private final String refusal;
    private final List<Helper> all = new ArrayList<>();
    private final Deque<Helper> idle = new ArrayDeque<>();

    Pool(long stackBytes, int limit, String refusal) {
      this.stackBytes = stackBytes;
      this.limit = limit;
      this.refusal = refusal;
    }

    void start(Supplier<Thread> job) {
      Helper helper = idle.poll();
      if (helper == null) {
        if (all.size() == limit) {
          throw LuaError.withMessage(refusal);
        }
        helper = new Helper(this, job);
        all.add(helper);
        helper.start();
      }
      helper.job = job;
      handTo(helper);
    }

    void stop() {
      boolean interrupted = false;
      for (Helper helper : all) {
        release(helper);
        while (helper.isAlive()) {
          try {
            helper.join();
          } catch (InterruptedException e) {
            interrupted = true;
          }
        }
      }
      if (interrupted) {
        entry.interrupt();
      }
    }
  }

  private final class Helper extends Thread {
    private final Pool pool;
    private Supplier<Thread> job;

    Helper(Pool pool, Supplier<Thread> job) {
      super(null, null, "millrace-lua", pool.stackBytes, false);
      this.pool = pool;
      this.job = job;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        awaitBaton();
        while (true) {
          Thread next = job.get();
          pool.idle.push(this);
          handTo(next);
        }
      } catch (Closed expected) {
        // The run is over.
      }
    }
  }
}
