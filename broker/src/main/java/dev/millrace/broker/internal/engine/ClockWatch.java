package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.timer.Downtime;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.time.Clock;

/**
 * Notices that the broker did not run, or that the wall clock was set. Only the engine's holder may
 * call.
 *
 * <p>While any stored deadline is to come, the timer thread plans to check the clock again by a
 * certain time. If it is late, the delay is {@link Downtime}, whether the process was stopped, the
 * machine slept or the clock was set forward. So is the time between two checks at which writes
 * could not run. Only the delay counts, so many short pauses excuse no more than their sum.
 */
public final class ClockWatch {
  /** A thread that wakes this late has met nothing worse than a busy machine. */
  private static final long TOLERANCE_MILLIS = 50;

  private static final long MIN_INTERVAL_MILLIS = 100;
  private static final long MAX_INTERVAL_MILLIS = 1000;

  /**
   * Only the part of a pause after the planned check is noticed, so checks come more often as a
   * deadline nears.
   */
  private static final int CHECKS_PER_DEADLINE = 4;

  private final Clock clock;
  private final Keyspace keyspace;
  private final EngineStatus status;
  private final MaintenanceSteps setBackSteps;

  private long lastWallMillis = Long.MIN_VALUE;
  private long intervalMillis;

  /** On the clock's natural time, or never if no check is planned. */
  private long nextCheckMillis = TimerQueue.NEVER;

  private boolean allowedWrites = true;
  private boolean setBack;

  ClockWatch(Clock clock, Keyspace keyspace, EngineStatus status, MaintenanceSteps setBackSteps) {
    this.clock = clock;
    this.keyspace = keyspace;
    this.status = status;
    this.setBackSteps = setBackSteps;
  }

  /** Adds a step that runs after the wall clock has gone back, before any timer. It may write. */
  public void onSetBack(Runnable action) {
    setBackSteps.add(action);
  }

  void check() {
    Downtime downtime = keyspace.stepClock().downtime();
    long naturalMillis = clock.naturalMillis();
    long nowMillis = clock.wallMillis();
    boolean planned = nextCheckMillis != TimerQueue.NEVER;
    if (nowMillis < lastWallMillis) {
      setBack = true;
      downtime.forgetAfter(nowMillis);
    } else if (planned && !allowedWrites) {
      downtime.add(lastWallMillis, nowMillis);
    } else if (planned && naturalMillis - nextCheckMillis > TOLERANCE_MILLIS) {
      downtime.add(nowMillis - (naturalMillis - nextCheckMillis), nowMillis);
    }
    lastWallMillis = nowMillis;
    allowedWrites = status.allowsWrites();
    long dueMillis = earliestDueMillis();
    long shareMillis = (dueMillis - nowMillis) / CHECKS_PER_DEADLINE;
    intervalMillis = Math.max(MIN_INTERVAL_MILLIS, Math.min(MAX_INTERVAL_MILLIS, shareMillis));
    nextCheckMillis = dueMillis == TimerQueue.NEVER ? dueMillis : naturalMillis + intervalMillis;
  }

  /** Checks the clock if writes have stopped or started since the last check. */
  void noteRefusals() {
    if (status.allowsWrites() != allowedWrites) {
      check();
    }
  }

  /** Whether the clock has moved so far since the last check that a pause may have come between. */
  boolean isOutdatedAt(long nowMillis) {
    return Math.abs(nowMillis - lastWallMillis) > TOLERANCE_MILLIS;
  }

  /** The longest that the timer thread may sleep, while there is a stored deadline. */
  long millisUntilNextCheck() {
    return intervalMillis;
  }

  /** Runs the steps that follow the clock's being set back, if it was. Writes must be allowed. */
  void announceSetBack() {
    if (setBack) {
      setBack = false;
      setBackSteps.runAll();
    }
  }

  /** The next stored deadline that this broker must fire. A follower fires none. */
  long earliestDueMillis() {
    return status.isFollower() ? TimerQueue.NEVER : keyspace.earliestDueMillis();
  }
}
