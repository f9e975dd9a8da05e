package dev.millrace.cluster.transfer;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Lets backups keep some work from running for a few seconds. Any thread may call. */
public final class Holds {
  /** A hold ends by itself, because its backup may have died. */
  private static final long MAX_NANOS = SECONDS.toNanos(10);

  private final Map<String, Long> sinceNanos = new ConcurrentHashMap<>();
  private final Lock working = new ReentrantLock();

  /** Work that may be interrupted. */
  public interface Work {
    void run() throws InterruptedException;
  }

  /** Runs the work, unless it is held. */
  public void runUnlessHeld(Work work) throws InterruptedException {
    working.lockInterruptibly();
    try {
      sinceNanos.values().removeIf(since -> System.nanoTime() - since > MAX_NANOS);
      if (sinceNanos.isEmpty()) {
        work.run();
      }
    } finally {
      working.unlock();
    }
  }

  /** Returns once no work is running. */
  void hold(String holder) {
    sinceNanos.put(holder, System.nanoTime());
    working.lock();
    try {
      sinceNanos.put(holder, System.nanoTime());
    } finally {
      working.unlock();
    }
  }

  /** Says whether the hold had lasted until now. If not, work may have run. */
  boolean release(String holder) {
    return sinceNanos.remove(holder) != null;
  }
}
