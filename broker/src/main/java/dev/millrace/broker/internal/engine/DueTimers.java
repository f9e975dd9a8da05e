package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.Admission;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Failures;
import dev.millrace.broker.internal.step.TimeSlice;
import dev.millrace.broker.internal.timer.Alarms;

/** Fires the timers of keys and the alarms that are due, each as a step. The engine is held. */
final class DueTimers {
  private static final int TIMERS_PER_BATCH = 512;

  private final Keyspace keyspace;
  private final Alarms alarms;
  private final ClockWatch clockWatch;
  private final EngineStatus status;
  private final TimeSlice slice;
  private final MemoryLimit memory;
  private final Admission admission;
  private final PendingOutput output;
  private final Failures failures;
  private final Steps steps;

  DueTimers(
      Keyspace keyspace,
      Alarms alarms,
      ClockWatch clockWatch,
      EngineStatus status,
      TimeSlice slice,
      MemoryLimit memory,
      Admission admission,
      PendingOutput output,
      Failures failures,
      Steps steps) {
    this.keyspace = keyspace;
    this.alarms = alarms;
    this.clockWatch = clockWatch;
    this.status = status;
    this.slice = slice;
    this.memory = memory;
    this.admission = admission;
    this.output = output;
    this.failures = failures;
    this.steps = steps;
  }

  /** Fires a bounded batch of due timers, and says whether more may be due. */
  boolean fireBatch() {
    clockWatch.check();
    if (status.busyError() != null || status.isClosed()) {
      return false;
    }
    slice.begin();
    if (firesKeyTimers()) {
      clockWatch.announceSetBack();
    }
    // One timer may remove many fields of a hash, and each counts as a timer would.
    long batchEnd = keyspace.stats().expiredFields() + TIMERS_PER_BATCH;
    for (int fired = 0; keyspace.stats().expiredFields() + fired < batchEnd; fired++) {
      if (clockWatch.isOutdatedAt(keyspace.stepClock().nowMillis())) {
        return true;
      }
      try {
        if (!(firesKeyTimers() && fireKeyTimer()) && !alarms.fireNext()) {
          return false;
        }
      } catch (RuntimeException | Error failure) {
        // The timer is no longer scheduled, so it will not hold up the next one.
        failures.recover("a timer", failure);
      }
      steps.end();
      slice.check();
      if (slice.isOver()) {
        break;
      }
    }
    return true;
  }

  /** A timer that finds no room is undone, and waits until there is some. */
  private boolean fireKeyTimer() {
    if (!keyspace.stepClock().hasPassed(keyspace.earliestDueMillis())) {
      return false;
    }
    memory.review();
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
      output.endReply(null);
    }
  }

  boolean firesKeyTimers() {
    return status.writeRefusal() == null && !status.isPaused() && keyspace.firesTimers();
  }
}
