package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.keyspace.Quarantine;
import dev.millrace.broker.internal.thread.Vitals;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The engine as its journal sees it: state to rebuild, to import, and to freeze for a snapshot. */
public final class StoredState implements JournaledState {
  private final Engine engine;
  private final List<Runnable> restoreActions = new ArrayList<>();
  private final List<Step> resumeSteps = new ArrayList<>();
  private BooleanSupplier importer = () -> false;
  private boolean resumePending;

  /** An action that may write, and that no client asked for. */
  static final class Step {
    private final String name;
    private final Runnable action;
    private boolean skipsNextRun;

    Step(String occasion, int index, Runnable action) {
      this.name = "step " + (index + 1) + " of " + occasion;
      this.action = action;
    }
  }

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
    resumeSteps.add(new Step("resuming", resumeSteps.size(), action));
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
    return engine.vitals();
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
  public long dataBytes() {
    return engine.keyspace().heapBytes();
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
      engine.memory().adoptData();
      runSteps(resumeSteps);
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
      engine.keyspace().quarantine().attempt(name, restoreActions.get(i));
    }
  }

  void runSteps(List<Step> steps) {
    for (Step step : steps) {
      if (step.skipsNextRun) {
        step.skipsNextRun = false;
      } else {
        runStep(step);
      }
    }
  }

  private void runStep(Step step) {
    Quarantine quarantine = engine.keyspace().quarantine();
    try {
      step.action.run();
      engine.keyspace().settle();
      quarantine.release(step.name);
    } catch (RuntimeException | Error failure) {
      // Undoing it is a rebuild, after which it would run and fail again, without end.
      step.skipsNextRun = engine.failures.undoStep(failure);
      quarantine.setAside(step.name, failure);
    }
    engine.endStep();
  }
}
