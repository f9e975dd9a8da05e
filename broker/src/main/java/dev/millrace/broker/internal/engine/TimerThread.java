package dev.millrace.broker.internal.engine;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.internal.timer.Alarms;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.time.Clock;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Sleeps until the earliest deadline and fires it. It starts with the first deadline. */
final class TimerThread implements Clock.Timers {
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(10);

  private final Batches batches;
  private final DueTimers dueTimers;
  private final ClockWatch clockWatch;
  private final Alarms alarms;
  private final Keyspace keyspace;
  private final EngineStatus status;
  private final Clock clock;
  private final Vitals vitals;
  private final Semaphore wakeUps = new Semaphore(0);
  private @Nullable Thread thread;
  private long plannedWallMillis = TimerQueue.NEVER;
  private long plannedMonotonicNanos = TimerQueue.NEVER;

  TimerThread(
      Batches batches,
      DueTimers dueTimers,
      ClockWatch clockWatch,
      Alarms alarms,
      Keyspace keyspace,
      EngineStatus status,
      Clock clock,
      Vitals vitals) {
    this.batches = batches;
    this.dueTimers = dueTimers;
    this.clockWatch = clockWatch;
    this.alarms = alarms;
    this.keyspace = keyspace;
    this.status = status;
    this.clock = clock;
    this.vitals = vitals;
  }

  /** Wakes the thread if it plans to sleep past a deadline. The engine is held. */
  void review() {
    clockWatch.noteRefusals();
    if (clockWatch.earliestDueMillis() >= plannedWallMillis
        && alarms.firstDeadlineNanos() >= plannedMonotonicNanos) {
      return;
    }
    clockWatch.check();
    plan();
    if (thread != null) {
      wakeUps.release();
    } else if (!status.isClosed()) {
      thread = vitals.daemon("millrace-timer", this::run);
      thread.start();
    }
  }

  @Override
  public long fireDue() {
    fireAllDue();
    return batches.call(
        () -> {
          // The clock has been advanced by hand. If it also runs by itself, the thread now plans to
          // sleep too long.
          if (thread != null) {
            wakeUps.release();
          }
          long wallMillis = keyspace.earliestDueMillis() - keyspace.stepClock().passedMillis();
          return Math.min(
              alarms.firstDeadlineNanos() - clock.monotonicNanos(),
              MILLISECONDS.toNanos(wallMillis));
        });
  }

  /** Fires on the caller's thread. The engine is not held. */
  void fireAllDue() {
    boolean mayBeMore = true;
    while (mayBeMore) {
      mayBeMore = batches.call(dueTimers::fireBatch);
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
    while (!status.isClosed()) {
      long sleepNanos;
      batches.enter();
      try {
        boolean mayBeMore = dueTimers.fireBatch();
        plan();
        sleepNanos = mayBeMore ? 0 : nanosUntilPlanned();
      } finally {
        batches.exit();
      }
      if (sleepNanos <= 0) {
        batches.giveWay();
      }
      sleep(sleepNanos);
    }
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

  private void plan() {
    plannedWallMillis = clockWatch.earliestDueMillis();
    plannedMonotonicNanos = alarms.firstDeadlineNanos();
  }

  private long nanosUntilPlanned() {
    long nanos = plannedMonotonicNanos - clock.monotonicNanos();
    if (plannedWallMillis != TimerQueue.NEVER) {
      long wallNanos = clock.nanosUntil(plannedWallMillis + clock.slackMillis());
      // A sleep does not notice the wall clock being set, so it is cut short.
      long checkNanos = MILLISECONDS.toNanos(clockWatch.millisUntilNextCheck());
      nanos = Math.min(nanos, Math.min(wallNanos, checkNanos));
    }
    boolean heldBack =
        status.busyError() != null || (!dueTimers.firesKeyTimers() && !status.isFollower());
    return heldBack ? Math.max(nanos, RETRY_NANOS) : nanos;
  }
}
