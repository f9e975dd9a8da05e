package dev.millrace.broker.internal.engine;

import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.step.Failures;
import java.util.ArrayList;
import java.util.List;

/**
 * The steps that the broker takes by itself on one occasion, such as a restart. They may write. One
 * that fails is reported to the quarantine, and the others still run. The engine is held.
 */
final class MaintenanceSteps {
  private final String occasion;
  private final Keyspace keyspace;
  private final Failures failures;
  private final Steps steps;
  private final List<Task> tasks = new ArrayList<>();

  private static final class Task {
    final String name;
    final Runnable action;
    boolean skipsNextRun;

    Task(String name, Runnable action) {
      this.name = name;
      this.action = action;
    }
  }

  /** The occasion completes a name for the log, as in "step 2 of resuming". */
  MaintenanceSteps(String occasion, Keyspace keyspace, Failures failures, Steps steps) {
    this.occasion = occasion;
    this.keyspace = keyspace;
    this.failures = failures;
    this.steps = steps;
  }

  void add(Runnable action) {
    tasks.add(new Task("step " + (tasks.size() + 1) + " of " + occasion, action));
  }

  void runAll() {
    for (Task task : tasks) {
      if (task.skipsNextRun) {
        task.skipsNextRun = false;
      } else {
        run(task);
      }
    }
  }

  private void run(Task task) {
    try {
      task.action.run();
      keyspace.settle();
      keyspace.quarantine().release(task.name);
    } catch (RuntimeException | Error failure) {
      // Undoing it is a rebuild, after which it would run and fail again, without end.
      task.skipsNextRun = failures.undoStep(failure);
      keyspace.quarantine().setAside(task.name, failure);
    }
    steps.end();
  }
}
