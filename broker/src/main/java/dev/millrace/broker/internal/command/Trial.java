package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.keyspace.Savepoint;

/**
 * A step that can still be taken back: its changes, their effects, its messages, and the
 * transactions that it has disturbed. It must begin before the step has changed anything.
 */
final class Trial {
  private final Engine engine;
  private final Savepoint savepoint;
  private final int earlierEffectBytes;
  private final long metadataVersion;

  Trial(Engine engine) {
    this.engine = engine;
    savepoint = engine.keyspace().savepoint();
    earlierEffectBytes = engine.recorder.stepBytes();
    metadataVersion = engine.keyspace().metadata().version();
    engine.outbox.holdAll();
    engine.watches().mark();
  }

  boolean hasAddedElements() {
    return savepoint.hasAddedElements();
  }

  long heapBytes() {
    return savepoint.heapBytes();
  }

  void keep() {
    savepoint.release();
    engine.watches().dropMark();
  }

  void undo() {
    savepoint.rollBack();
    engine.recorder.truncateStep(earlierEffectBytes);
    engine.outbox.dropHeldMessages();
    engine.watches().returnToMark();
    if (engine.keyspace().metadata().version() != metadataVersion) {
      engine.storedState().derive();
    }
  }
}
