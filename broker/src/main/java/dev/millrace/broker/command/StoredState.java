package dev.millrace.broker.command;

import dev.millrace.broker.journal.JournaledState;
import dev.millrace.broker.journal.RecordConsumer;
import dev.millrace.broker.journal.ReplicatedState;
import dev.millrace.broker.journal.StateImage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The engine as its journal sees it: state to rebuild, to import, and to freeze for a snapshot. */
public final class StoredState implements JournaledState {
  private final Engine engine;
  private final List<Runnable> restoreActions = new ArrayList<>();
  private final List<Runnable> resumeActions = new ArrayList<>();
  private BooleanSupplier importer = () -> false;
  private boolean resumePending;

  StoredState(Engine engine) {
    this.engine = engine;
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
    resumeActions.add(action);
  }

  /**
   * Sets what may fill the keyspace when nothing is stored yet, and says whether it did. The
   * journal then stores the outcome whole.
   */
  public void onFirstStart(BooleanSupplier importer) {
    this.importer = importer;
  }

  @Override
  public void rebuild(Consumer<RecordConsumer> replay) {
    engine.whenIdle(
        () -> {
          engine.memory().load(replay);
          restore();
          engine.timerThread.review();
          return true;
        });
  }

  @Override
  public boolean importData() {
    // No other thread exists yet, and none may until the journal is open.
    boolean imported = importer.getAsBoolean();
    if (imported) {
      restore();
    }
    return imported;
  }

  @Override
  public StateImage freeze(Runnable atFreeze) {
    return engine.whenIdle(
        () -> {
          if (engine.recorder.isStopped()) {
            throw new CancellationException("the state holds half a script");
          }
          atFreeze.run();
          return engine.keyspace().freeze();
        });
  }

  @Override
  public ReplicatedState asReplica() {
    return new Follower(engine);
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
    if (resumePending && engine.writeRefusal() == null) {
      resumePending = false;
      resumeActions.forEach(this::runStep);
    }
  }

  void restore() {
    restoreActions.forEach(Runnable::run);
    resumePending = true;
  }

  private void runStep(Runnable action) {
    try {
      action.run();
      engine.keyspace().settle();
    } catch (RuntimeException | VirtualMachineError failure) {
      engine.recover("resuming", failure);
    }
    engine.endStep();
  }
}
