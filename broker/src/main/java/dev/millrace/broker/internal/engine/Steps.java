package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.blocking.BlockedCommands;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Recorder;
import dev.millrace.broker.internal.tracking.Tracking;

/** Ends each step, and gives the journal the steps that have ended. The engine is held. */
final class Steps {
  private final Keyspace keyspace;
  private final Recorder recorder;
  private final EngineStatus status;
  private final BlockedCommands blocked;
  private final Tracking tracking;
  private boolean appendedInBatch;

  Steps(
      Keyspace keyspace,
      Recorder recorder,
      EngineStatus status,
      BlockedCommands blocked,
      Tracking tracking) {
    this.keyspace = keyspace;
    this.recorder = recorder;
    this.status = status;
    this.blocked = blocked;
    this.tracking = tracking;
  }

  /** Runs the blocked commands that the step has woken, and makes its effects ready to append. */
  void end() {
    // While a script yields, its step goes on. If it is cut short, nobody is served from it.
    if (status.busyError() != null || recorder.isStopped()) {
      return;
    }
    blocked.serveReady();
    tracking.endStep();
    keyspace.stepClock().advance();
    if (recorder.finishStep()) {
      appendedInBatch |= recorder.append();
      status.reviewJournal();
    }
  }

  /** Appends the steps that have ended, and returns the position that must be durable for them. */
  long appendNow(Journal journal) {
    appendedInBatch |= recorder.append();
    return journal.readBarrier();
  }

  /** Appends the steps that are left, and says whether the batch has appended anything. */
  boolean endBatch() {
    boolean appended = recorder.append() || appendedInBatch;
    appendedInBatch = false;
    return appended;
  }
}
