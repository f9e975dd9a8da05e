package dev.millrace.broker.internal.command;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.time.Clock;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Sleeps until the earliest deadline and fires it. It starts with the first deadline. */
final class TimerThread implements Clock.Timers {
  private static final int TIMERS_PER_BATCH = 512;
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(10);

  private final Engine engine;
  private final Semaphore wakeUps = new Semaphore(0);
  private @Nullable Thread thread;
  private long plannedWallMillis = TimerQueue.NEVER;
  private long plannedMonotonicNanos = TimerQueue.NEVER;

  TimerThread(Engine engine) {
    this.engine = engine;
  }

  /** Wakes the thread if it plans to sleep past a deadline. The engine is held. */
  void review() {
    engine.clockWatch().noteRefusals();
    if (earliestDueMillis() >= plannedWallMillis
        && engine.waits.firstDeadlineNanos() >= plannedMonotonicNanos) {
      return;
    }
    engine.clockWatch().look();
    plan();
    if (thread != null) {
      wakeUps.release();
    } else if (!engine.isClosed()) {
      thread = engine.vitals().daemon("millrace-timer", this::run);
      thread.start();
    }
  }

  @Override
  public long fireDue() {
    fireAllDue();
    Clock clock = engine.clock();
    return engine.call(
        () -> {
          // A clock that also runs by itself has made the thread's sleep too long.
          if (thread != null) {
            wakeUps.release();
          }
          Keyspace keyspace = engine.keyspace();
          long wallMillis = keyspace.earliestDueMillis() - keyspace.stepClock().passedMillis();
          return Math.min(
              engine.waits.firstDeadlineNanos() - clock.monotonicNanos(),
              MILLISECONDS.toNanos(wallMillis));
        });
  }

  /** Fires on the caller's thread. The engine is not held. */
  void fireAllDue() {
    boolean mayBeMore = true;
    while (mayBeMore) {
      mayBeMore = engine.call(this::fireBatch);
    }
  }

  /** Waits for the thread to end. The engine is closed and not held. */
  void join() throws InterruptedException {
    if (thread != null) {
      wakeUps.release();
      thread.join();
    }
  }

  private void run() {
    while (!engine.isClosed()) {
      long sleepNanos;
      engine.enter();
      try {
        boolean mayBeMore = fireBatch();
        plan();
        sleepNanos = mayBeMore ? 0 : nanosUntilPlanned();
      } finally {
        engine.exit();
      }
      if (sleepNanos <= 0) {
        engine.giveWay();
      }
      sleep(sleepNanos);
    }
  }

  /** Fires a bounded batch of due timers, and says whether more may be due. */
  private boolean fireBatch() {
    engine.clockWatch().look();
    if (engine.busyError() != null || engine.isClosed()) {
      return false;
    }
    engine.slice().begin();
    if (firesKeyTimers()) {
      engine.clockWatch().announceSetBack();
    }
    Keyspace keyspace = engine.keyspace();
    // One timer may remove many fields of a hash, and each counts as a timer would.
    long batchEnd = keyspace.stats().expiredFields() + TIMERS_PER_BATCH;
    for (int fired = 0; keyspace.stats().expiredFields() + fired < batchEnd; fired++) {
      if (engine.clockWatch().isOutdatedAt(keyspace.stepClock().nowMillis())) {
        return true;
      }
      try {
        if (!(firesKeyTimers() && fireKeyTimer()) && !engine.waits.fireNextTimeout()) {
          return false;
        }
      } catch (RuntimeException | Error failure) {
        // The timer has left its place, so the next one can fire.
        engine.recover("a timer", failure);
      }
      engine.endStep();
      engine.slice().check();
      if (engine.slice().isOver()) {
        break;
      }
    }
    return true;
  }

  /** A timer that finds no room is undone, and waits until there is some. */
  private boolean fireKeyTimer() {
    Keyspace keyspace = engine.keyspace();
    if (!keyspace.stepClock().hasPassed(keyspace.earliestDueMillis())) {
      return false;
    }
    engine.memory().review();
    Admission admission = engine.admission();
    admission.beginTimer();
    try {
      boolean fired = keyspace.fireNextTimer();
      if (admission.end() != null) {
        keyspace.postponeLastTimer();
      }
      return fired;
    } catch (RuntimeException | Error failure) {
      admission.abort();
      throw failure;
    } finally {
      engine.outbox.endReply(null);
    }
  }

  private boolean firesKeyTimers() {
    return engine.writeRefusal() == null
        && !engine.pause().isActive()
        && engine.keyspace().firesTimers();
  }

  private void sleep(long nanos) {
    try {
      if (wakeUps.tryAcquire(nanos, NANOSECONDS)) {
        wakeUps.drainPermits();
      }
    } catch (InterruptedException ignored) {
      // Only closing the engine ends this thread; an interrupt is one more wake-up.
    }
  }

  long earliestDueMillis() {
    return engine.isFollower() ? TimerQueue.NEVER : engine.keyspace().earliestDueMillis();
  }

  private void plan() {
    plannedWallMillis = earliestDueMillis();
    plannedMonotonicNanos = engine.waits.firstDeadlineNanos();
  }

  private long nanosUntilPlanned() {
    Clock clock = engine.clock();
    long nanos = plannedMonotonicNanos - clock.monotonicNanos();
    if (plannedWallMillis != TimerQueue.NEVER) {
      long wallNanos = clock.nanosUntil(plannedWallMillis + clock.slackMillis());
      // A sleep does not notice the wall clock being set, so it is cut short.
      long lookNanos = MILLISECONDS.toNanos(engine.clockWatch().millisUntilNextLook());
      nanos = Math.min(nanos, Math.min(wallNanos, lookNanos));
    }
    boolean heldBack = engine.busyError() != null || (!firesKeyTimers() && !engine.isFollower());
    return heldBack ? Math.max(nanos, RETRY_NANOS) : nanos;
  }
}
