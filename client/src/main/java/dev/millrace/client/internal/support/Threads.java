package dev.millrace.client.internal.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** What the client's own threads have in common. */
public final class Threads {
  /** The pause before a failed command is tried again. */
  static final Duration RETRY_PAUSE = Duration.ofMillis(250);

  private Threads() {}

  /** Not a daemon, so a program whose main method starts a worker stays alive. */
  public static Thread create(String role, String queue, Runnable body) {
    Thread thread = new Thread(body, "millrace-" + role + "-" + printable(queue));
    thread.setDaemon(false);
    return thread;
  }

  /** Returns false if the time ran out or the caller was interrupted. An interrupt stays set. */
  public static boolean join(List<Thread> threads, Duration timeout) {
    long deadlineNanos = System.nanoTime() + timeout.toNanos();
    try {
      for (Thread thread : threads) {
        if (!thread.equals(Thread.currentThread())) {
          NANOSECONDS.timedJoin(thread, deadlineNanos - System.nanoTime());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return threads.stream().noneMatch(Thread::isAlive);
  }

  /** Waits, unless the caller is interrupted. An interrupt stays set. */
  public static void await(CountDownLatch latch) {
    try {
      latch.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Runs a step until it succeeds, or {@code stop} comes. */
  public static void retry(CountDownLatch stop, OutageReporter outage, Runnable step) {
    while (stop.getCount() > 0) {
      try {
        step.run();
        outage.succeeded();
        return;
      } catch (Throwable e) {
        if (stop.getCount() > 0) {
          outage.failed(e);
          pause(stop);
        }
      }
    }
  }

  /** Waits before a retry, unless {@code stop} comes first. */
  public static void pause(CountDownLatch stop) {
    pause(stop, RETRY_PAUSE);
  }

  /**
   * Returns whether {@code stop} has come. An interrupt ends only the pause, and not the thread.
   */
  public static boolean pause(CountDownLatch stop, Duration time) {
    try {
      return stop.await(time.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      return stop.getCount() == 0;
    }
  }

  /** Text that cannot break a line of a log. */
  public static String printable(String text) {
    return text.replaceAll("\\p{Cntrl}", "?");
  }
}
