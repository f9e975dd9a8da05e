package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.blocking.BlockedCommands;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.tracking.Tracking;

/** Keeps an engine in step with the replica that leads, and changes its role. */
final class Follower implements ReplicatedState {
  private final Batches batches;
  private final Keyspace keyspace;
  private final EngineStatus status;
  private final Steps steps;
  private final StoredState storedState;
  private final MemoryLimit memory;
  private final BlockedCommands blocked;
  private final Tracking tracking;

  Follower(
      Batches batches,
      Keyspace keyspace,
      EngineStatus status,
      Steps steps,
      StoredState storedState,
      MemoryLimit memory,
      BlockedCommands blocked,
      Tracking tracking) {
    this.batches = batches;
    this.keyspace = keyspace;
    this.status = status;
    this.steps = steps;
    this.storedState = storedState;
    this.memory = memory;
    this.blocked = blocked;
    this.tracking = tracking;
  }

  @Override
  public void hold(Runnable action) {
    batches.enterWhenIdle();
    try {
      keyspace.stepClock().advance();
      action.run();
    } finally {
      try {
        status.reviewJournal();
      } finally {
        batches.exit();
      }
    }
  }

  @Override
  public void follow(byte[] record, int length) {
    long metadataVersion = keyspace.metadata().version();
    keyspace.follow(record, length);
    if (keyspace.metadata().version() != metadataVersion) {
      storedState.restore();
    }
    steps.end();
    // A follower admits no commands, so nothing else would make room.
    while (memory.spill()) {}
  }

  @Override
  public void makeRoom() {
    memory.review();
  }

  @Override
  public void promote() {
    storedState.resumeSoon();
  }

  @Override
  public void demote() {
    status.reviewJournal();
    // Blocked clients must reconnect to the new leader, since no write will come here to wake them.
    for (Session session : blocked.waitingSessions()) {
      session.client().disconnect(true);
    }
    tracking.invalidateAll(null);
  }
}
