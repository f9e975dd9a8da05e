package dev.millrace.broker.internal.thread;

/** Background threads, which never keep their user's JVM alive. */
public final class Daemons {
  private Daemons() {}

  /** A thread that is yet to be started. */
  public static Thread create(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  /** Waits for any thread to end, even if the caller is interrupted, which it then stays. */
  public static void awaitEnd(Thread thread) {
    boolean interrupted = false;
    while (thread.isAlive()) {
      try {
        thread.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
