package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.memory.DataLoader;
import dev.millrace.broker.internal.memory.MemoryLimit;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Recorder;
import dev.millrace.broker.internal.thread.Vitals;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The engine as its journal sees it: state to rebuild, to import, and to freeze for a snapshot. */
public final class StoredState implements JournaledState {
  private final Batches batches;
  private final Keyspace keyspace;
  private final MemoryLimit memory;
  private final Recorder recorder;
  private final EngineStatus status;
  private final Vitals vitals;
  private final MaintenanceSteps resumeSteps;
  private final Runnable reviewTimers;
  private final Supplier<ReplicatedState> replica;
  private final List<Runnable> restoreActions = new ArrayList<>();

  private BooleanSupplier importer = () -> false;
  private boolean resumePending;
  private long rebuilds;

  StoredState(
      Batches batches,
      Keyspace keyspace,
      MemoryLimit memory,
      Recorder recorder,
      EngineStatus status,
      Vitals vitals,
      MaintenanceSteps resumeSteps,
      Runnable reviewTimers,
      Supplier<ReplicatedState> replica) {
    this.batches = batches;
    this.keyspace = keyspace;
    this.memory = memory;
    this.recorder = recorder;
    this.status = status;
    this.vitals = vitals;
    this.resumeSteps = resumeSteps;
    this.reviewTimers = reviewTimers;
    this.replica = replica;
  }

  /**
   * Adds an action that derives objects from the state after every rebuild, and on a follower after
   * every change to the metadata. It must not write.
   */
  public void onRestored(Runnable action) {
    restoreActions.add(action);
  }

  /** Adds a step that runs after every rebuild and promotion, before any other write or timer. */
  public void onResumed(Runnable action) {
    resumeSteps.add(action);
  }

  /**
   * Sets what may fill the keyspace when nothing is stored yet, and says whether it did. The
   * journal then stores the outcome whole.
   */
  public void onFirstStart(BooleanSupplier importer) {
    this.importer = importer;
  }

  @Override
  public Vitals vitals() {
    return vitals;
  }

  @Override
  public void rebuild(Consumer<RecordConsumer> replay) {
    batches.whenIdle(
        () -> {
          rebuilds++;
          new DataLoader(keyspace, memory).load(replay);
          restore();
          reviewTimers.run();
          return true;
        });
  }

  @Override
  public long dataBytes() {
    return keyspace.heapBytes();
  }

  @Override
  public long heapBytes() {
    return memory.heap().heapBytes();
  }

  @Override
  public void useBlocks(BlockStore store) {
    memory.useBlocks(store);
  }

  @Override
  public long blockBytes() {
    return keyspace.coldData().diskBytes();
  }

  @Override
  public boolean importData() {
    return batches.whenIdle(
        () -> {
          boolean imported = importer.getAsBoolean();
          if (imported) {
            restore();
          }
          return imported;
        });
  }

  @Override
  public StateImage freeze(Runnable atFreeze) {
    return batches.whenIdle(
        () -> {
          if (recorder.isStopped()) {
            throw new CancellationException("the state holds half a script");
          }
          atFreeze.run();
          return keyspace.freeze();
        });
  }

  @Override
  public ReplicatedState asReplica() {
    return replica.get();
  }

  /** How often the state has been rebuilt from storage. The engine is held. */
  public long rebuilds() {
    return rebuilds;
  }

  void resumeSoon() {
    resumePending = true;
  }

  /** Takes the steps that follow a rebuild now, after keys were out of service for a while. */
  public void resumeNow() {
    resumePending = true;
    resumeIfPending();
  }

  /** Runs the steps that follow a rebuild, once writes are allowed. The engine is held. */
  void resumeIfPending() {
    if (resumePending && status.writeRefusal() == null) {
      resumePending = false;
      memory.adoptData();
      resumeSteps.runAll();
    }
  }

  void restore() {
    derive();
    resumePending = true;
  }

  /** Makes the objects anew that are derived from the state. */
  void derive() {
    for (int i = 0; i < restoreActions.size(); i++) {
      String name = "step " + (i + 1) + " of reading the stored state";
      keyspace.quarantine().attempt(name, restoreActions.get(i));
    }
  }
}
