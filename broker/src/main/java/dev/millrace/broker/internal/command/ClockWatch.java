package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.timer.Downtime;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.time.Clock;
import java.util.ArrayList;
import java.util.List;

/**
 * Notices that the broker did not run, or that the wall clock was set. Only the engine's holder may
 * call.
 *
 * <p>While any stored deadline is to come, the timer thread promises to look at the clock again by
 * a certain time. If it is late, the delay is {@link Downtime}, whether the process was stopped,
 * the machine slept or the clock was set forward. So is the time between two looks at which writes
 * could not run. Only the delay counts, so many short pauses excuse no more than their sum.
 */
public final class ClockWatch {
  /** A thread that wakes this late has met nothing worse than a busy machine. */
  private static final long TOLERANCE_MILLIS = 50;

  private static final long MIN_INTERVAL_MILLIS = 100;
  private static final long MAX_INTERVAL_MILLIS = 1000;

  /** A pause is noticed only from the next look on, so looks come closer as a deadline does. */
  private static final int LOOKS_PER_DEADLINE = 4;

  private final Engine engine;
  private final List<StoredState.Step> setBackSteps = new ArrayList<>();
  private long lastWallMillis = Long.MIN_VALUE;
  private long intervalMillis;

  /** On the clock's natural time, or never if no look is promised. */
  private long nextLookMillis = TimerQueue.NEVER;

  private boolean wasServing = true;
  private boolean setBack;

  ClockWatch(Engine engine) {
    this.engine = engine;
  }

  /** Adds a step that runs after the wall clock has gone back, before any timer. It may write. */
  public void onSetBack(Runnable action) {
    setBackSteps.add(new StoredState.Step("following the clock back", setBackSteps.size(), action));
  }

  void look() {
    Clock clock = engine.clock();
    Downtime downtime = engine.keyspace().stepClock().downtime();
    long naturalMillis = clock.naturalMillis();
    long nowMillis = clock.wallMillis();
    boolean promised = nextLookMillis != TimerQueue.NEVER;
    if (nowMillis < lastWallMillis) {
      setBack = true;
      downtime.forgetAfter(nowMillis);
    } else if (promised && !wasServing) {
      downtime.add(lastWallMillis, nowMillis);
    } else if (promised && naturalMillis - nextLookMillis > TOLERANCE_MILLIS) {
      downtime.add(nowMillis - (naturalMillis - nextLookMillis), nowMillis);
    }
    lastWallMillis = nowMillis;
    wasServing = isServing();
    long dueMillis = engine.timerThread.earliestDueMillis();
    long shareMillis = (dueMillis - nowMillis) / LOOKS_PER_DEADLINE;
    intervalMillis = Math.max(MIN_INTERVAL_MILLIS, Math.min(MAX_INTERVAL_MILLIS, shareMillis));
    nextLookMillis = dueMillis == TimerQueue.NEVER ? dueMillis : naturalMillis + intervalMillis;
  }

  /** Looks if writes have stopped or started since the last look. */
  void noteRefusals() {
    if (isServing() != wasServing) {
      look();
    }
  }

  /** Whether the clock has moved so far since the last look that a pause may have come between. */
  boolean isOutdatedAt(long nowMillis) {
    return Math.abs(nowMillis - lastWallMillis) > TOLERANCE_MILLIS;
  }

  /** The longest that the timer thread may sleep, while there is a stored deadline. */
  long millisUntilNextLook() {
    return intervalMillis;
  }

  /** Runs the steps that follow the clock's being set back, if it was. Writes must be allowed. */
  void announceSetBack() {
    if (setBack) {
      setBack = false;
      engine.storedState().runSteps(setBackSteps);
    }
  }

  private boolean isServing() {
    return engine.writeRefusal() == null
        && engine.busyError() == null
        && !engine.pause().isActive();
  }
}
