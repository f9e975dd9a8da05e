package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** What the client's own threads have in common. */
final class Threads {
  /** The pause before a failed command is tried again. */
  static final Duration RETRY_PAUSE = Duration.ofMillis(250);

  private Threads() {}

  /** Not a daemon, so a program whose main method starts a worker stays alive. */
  static Thread create(String role, String queue, Runnable body) {
    Thread thread = new Thread(body, "millrace-" + role + "-" + printable(queue));
    thread.setDaemon(false);
    return thread;
  }

  /** Returns false if the patience ran out or the caller was interrupted, which it stays. */
  static boolean join(List<Thread> threads, Duration patience) {
    long deadlineNanos = System.nanoTime() + patience.toNanos();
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

  /** Waits before a retry, unless {@code stop} comes first. */
  static void pause(CountDownLatch stop) {
    try {
      boolean unused = stop.await(RETRY_PAUSE.toMillis(), MILLISECONDS);
    } catch (InterruptedException ignored) {
      // Only closing ends these threads.
    }
  }

  /** Text that cannot break a line of a log. */
  static String printable(String text) {
    return text.replaceAll("\\p{Cntrl}", "?");
  }
}
