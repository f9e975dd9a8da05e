package dev.millrace.broker.internal.journal;

import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.broker.internal.thread.Vitals;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/** A thread that repeats one step, and sleeps in between for as long as the step says. */
public final class JournalThread {
  public static final long UNTIL_WOKEN = Long.MAX_VALUE;

  private final Thread thread;
  private final LongSupplier step;
  private volatile boolean woken;
  private volatile boolean stopping;

  /** The step returns the nanoseconds to sleep, and must not throw. */
  public JournalThread(String name, LongSupplier step) {
    this.step = step;
    thread = Daemons.create("millrace-journal-" + name, this::run);
  }

  public void start(Vitals vitals) {
    vitals.start(thread);
  }

  /** Makes the step run again soon. Any thread may call, and repeating it costs next to nothing. */
  public void wake() {
    if (!woken) {
      woken = true;
      LockSupport.unpark(thread);
    }
  }

  /** Waits for the current step, even if the caller is interrupted. */
  public void stop() {
    stopping = true;
    LockSupport.unpark(thread);
    Daemons.awaitEnd(thread);
  }

  private void run() {
    while (!stopping) {
      woken = false;
      long sleepNanos = step.getAsLong();
      // A stray interrupt would turn every sleep into a spin.
      Thread.interrupted();
      if (woken || stopping) {
        continue;
      }
      if (sleepNanos == UNTIL_WOKEN) {
        LockSupport.park(this);
      } else {
        LockSupport.parkNanos(this, sleepNanos);
      }
    }
  }
}
