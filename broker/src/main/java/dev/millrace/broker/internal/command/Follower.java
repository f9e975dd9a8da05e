package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.journal.ReplicatedState;

/** Keeps an engine in step with the replica that leads, and changes its role. */
final class Follower implements ReplicatedState {
  private final Engine engine;

  Follower(Engine engine) {
    this.engine = engine;
  }

  @Override
  public void hold(Runnable action) {
    engine.enterWhenIdle();
    try {
      engine.keyspace().stepClock().advance();
      action.run();
    } finally {
      try {
        engine.reviewJournal();
      } finally {
        engine.exit();
      }
    }
  }

  @Override
  public void follow(byte[] record, int length) {
    long metadataVersion = engine.keyspace().metadata().version();
    engine.keyspace().follow(record, length);
    if (engine.keyspace().metadata().version() != metadataVersion) {
      engine.storedState().restore();
    }
    engine.endStep();
  }

  @Override
  public void makeRoom() {
    engine.memory().review();
  }

  @Override
  public void promote() {
    engine.storedState().resumeSoon();
  }

  @Override
  public void demote() {
    engine.reviewJournal();
    // What they were served last may be undone, and nothing more will come of waiting here.
    for (Session session : engine.waits.waitingSessions()) {
      session.client.disconnect(true);
    }
    engine.tracking().invalidateAll(null);
  }
}
