package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.engine.Engine;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** How the thread of a link takes the engine. */
final class LinkSteps {
  private static final long POLL_MILLIS = 10;

  final Engine engine;
  final StoredLink stored;

  private final BooleanSupplier isWanted;
  private long lastPosition;

  LinkSteps(Engine engine, BooleanSupplier isWanted) {
    this.engine = engine;
    this.isWanted = isWanted;
    stored = new StoredLink(engine.keyspace().metadata());
  }

  /**
   * Runs one step, once no script is in the middle of its own.
   *
   * @throws CancellationException if the link is no longer wanted
   * @throws IOException if storage takes no writes at present
   */
  <T> T call(Supplier<T> step) throws IOException {
    engine.giveWay();
    engine.enterWhenIdle();
    try {
      if (!isWanted.getAsBoolean() || engine.isClosed()) {
        throw new CancellationException();
      }
      String refusal = engine.journal().writeRefusal();
      if (refusal != null) {
        throw new IOException("this broker cannot store anything: " + refusal);
      }
      T result = engine.runStep(step, CannotApply.class);
      lastPosition = engine.appendSteps();
      return result;
    } finally {
      engine.exit();
    }
  }

  /** The position of the journal that holds the last step. */
  long lastPosition() {
    return lastPosition;
  }

  void run(Runnable step) throws IOException {
    call(
        () -> {
          step.run();
          return true;
        });
  }

  /** Waits, without the engine, for as long as the link is wanted. */
  void await(BooleanSupplier condition) {
    try {
      while (!condition.getAsBoolean()) {
        if (!isWanted.getAsBoolean() || engine.isClosed()) {
          throw new CancellationException();
        }
        Thread.sleep(POLL_MILLIS);
      }
    } catch (InterruptedException e) {
      throw new CancellationException();
    }
  }
}
