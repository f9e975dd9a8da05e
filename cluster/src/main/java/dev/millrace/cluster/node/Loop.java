package dev.millrace.cluster.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.thread.Vitals;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that does one task again and again: after a pause, or at once when it is woken. */
final class Loop implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Loop.class);
  private static final long PAUSE_MILLIS = 250;

  private final Semaphore wakeUps = new Semaphore(0);
  private final String name;
  private final Task task;
  private final Thread thread;
  private volatile boolean closed;
  private String lastFailure = "";

  /** One round. If it fails, the next one begins from whatever state then holds. */
  @FunctionalInterface
  interface Task {
    void run() throws IOException;
  }

  Loop(String name, Vitals vitals, Task task) {
    this.name = name;
    this.task = task;
    thread = new Thread(vitals.guard(this::repeat), "millrace-" + name.replace(' ', '-'));
  }

  void start() {
    thread.start();
  }

  void wake() {
    wakeUps.release();
  }

  /**
   * Ends the loop, and interrupts a round that waits for other nodes. A loop that writes files must
   * not be interrupted, as that would close them.
   */
  void interrupt() {
    closed = true;
    thread.interrupt();
  }

  @Override
  public void close() {
    closed = true;
    wake();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void repeat() {
    try {
      while (!closed) {
        runRound();
        if (!closed && wakeUps.tryAcquire(PAUSE_MILLIS, MILLISECONDS)) {
          wakeUps.drainPermits();
        }
      }
    } catch (InterruptedException e) {
      if (!closed) {
        throw new IllegalStateException("the loop for " + name + " was interrupted", e);
      }
    }
  }

  private void runRound() {
    try {
      task.run();
      lastFailure = "";
    } catch (IOException | RuntimeException e) {
      String failure = Objects.requireNonNullElse(e.getMessage(), e.toString());
      if (!closed && !failure.equals(lastFailure)) {
        LOG.warn("Will try {} again: {}", name, failure);
        LOG.debug("The failure in full", e);
      }
      lastFailure = failure;
    }
  }
}
