package dev.millrace.broker.internal.thread;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The lock that gives a broker's state one owner at a time.
 *
 * <p>Only the thread that holds it may use the engine's parts, and that thread must not take it a
 * second time, because the inner release would end the batch in the middle of a step. There are
 * three exceptions. The holder may {@linkplain #allowInnerBatches allow} inner batches between its
 * steps. A Lua helper thread may {@linkplain #actFor act for} the holder while the holder waits for
 * it. A snapshot's thread needs no lock, since it only reads forks, which nobody changes.
 *
 * <p>Assertions check these rules. So tests catch a breach, and a JVM without {@code -ea} does no
 * work for them.
 */
public final class EngineLock {
  private static final boolean CHECKED = EngineLock.class.desiredAssertionStatus();
  private static final long GIVE_WAY_NANOS = MICROSECONDS.toNanos(20);
  private static final int GIVE_WAY_ROUNDS = 20;

  private final OwnedLock lock = new OwnedLock();

  /** The last thread that has acted for the present holder. It is set only for the checks. */
  private @Nullable Thread delegate;

  /** The hold count at which the holder may take the lock again, or zero. */
  private int innerBatchesAt;

  private static final class OwnedLock extends ReentrantLock {
    private static final long serialVersionUID = 1;

    boolean isHeldBy(Thread thread) {
      return thread.equals(getOwner());
    }
  }

  /** Takes the lock, which the calling thread must not hold. */
  public void lock() {
    assert !isHeld() || (innerBatchesAt > 0 && lock.getHoldCount() == innerBatchesAt)
        : Thread.currentThread().getName() + " already holds the engine";
    lock.lock();
  }

  /** Lets the holder, which is between two steps, take the lock again during this action. */
  public void allowInnerBatches(Runnable action) {
    checkHeld();
    int outer = innerBatchesAt;
    innerBatchesAt = lock.getHoldCount();
    try {
      action.run();
    } finally {
      innerBatchesAt = outer;
    }
  }

  /** Takes the lock for an action that ends no batch, and that the holder may therefore nest. */
  public void lockReentrantly() {
    lock.lock();
  }

  public void unlock() {
    if (CHECKED) {
      delegate = null;
    }
    lock.unlock();
  }

  /** Asserts that the calling thread holds the lock, or acts for the thread that does. */
  public void checkHeld() {
    assert isHeld() : Thread.currentThread().getName() + " does not hold the engine";
  }

  /**
   * Lets the calling thread pass the checks until the lock is released. The holder must be waiting
   * for it, as it does for a Lua coroutine.
   */
  public void actFor(Thread holder) {
    if (CHECKED) {
      assert lock.isHeldBy(holder) : holder.getName() + " does not hold the engine";
      delegate = Thread.currentThread();
    }
  }

  /** Whether any thread is waiting for the lock. */
  public boolean isContended() {
    return lock.hasQueuedThreads();
  }

  /**
   * Lets a waiting thread take the lock, which the caller has released and wants again. The lock is
   * not fair, so the caller would otherwise take it straight back.
   */
  public void giveWay() {
    for (int round = 0; round < GIVE_WAY_ROUNDS && isContended() && !lock.isLocked(); round++) {
      LockSupport.parkNanos(GIVE_WAY_NANOS);
    }
  }

  private boolean isHeld() {
    return lock.isHeldByCurrentThread() || Thread.currentThread().equals(delegate);
  }
}
