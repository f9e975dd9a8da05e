package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.Savepoint;
import dev.millrace.broker.internal.session.PendingOutput;
import dev.millrace.broker.internal.session.Watches;
import dev.millrace.broker.internal.step.Recorder;

/**
 * A step that can still be taken back: its changes, their effects, its messages, and the watches
 * that it has made dirty. It must begin before the step has changed anything.
 */
final class Trial {
  private final Keyspace keyspace;
  private final Recorder recorder;
  private final PendingOutput output;
  private final Watches watches;
  private final Runnable rederive;
  private final Savepoint savepoint;
  private final int earlierEffectBytes;
  private final long metadataVersion;

  Trial(
      Keyspace keyspace,
      Recorder recorder,
      PendingOutput output,
      Watches watches,
      Runnable rederive) {
    this.keyspace = keyspace;
    this.recorder = recorder;
    this.output = output;
    this.watches = watches;
    this.rederive = rederive;
    savepoint = keyspace.savepoint();
    earlierEffectBytes = recorder.stepBytes();
    metadataVersion = keyspace.metadata().version();
    output.holdAll();
    watches.mark();
  }

  boolean hasAddedElements() {
    return savepoint.hasAddedElements();
  }

  long thawedBytes() {
    return savepoint.thawedBytes();
  }

  long heapBytes() {
    return savepoint.heapBytes();
  }

  void keep() {
    savepoint.release();
    watches.dropMark();
  }

  void undo() {
    savepoint.rollBack();
    recorder.truncateStep(earlierEffectBytes);
    output.dropHeldMessages();
    watches.returnToMark();
    if (keyspace.metadata().version() != metadataVersion) {
      rederive.run();
    }
  }
}
