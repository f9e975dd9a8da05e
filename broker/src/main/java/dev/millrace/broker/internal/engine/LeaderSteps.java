package dev.millrace.broker.internal.engine;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs a cluster's own work on the leader of a shard, as steps between the commands. Any thread
 * that does not hold the engine may call. An interrupt ends a wait.
 */
public final class LeaderSteps {
  /** This is long enough to commit the largest value. */
  private static final long COMMIT_TIMEOUT_SECONDS = 60;

  private static final long WRITE_TIMEOUT_NANOS = SECONDS.toNanos(30);

  private final Engine engine;

  public LeaderSteps(Engine engine) {
    this.engine = engine;
  }

  /** Whether this replica leads a shard that has been given its slots. */
  public boolean mayRun() {
    return engine.call(this::leads);
  }

  /**
   * Runs a step, which may write, once no script is in the middle of its own and the followers are
   * not too far behind.
   *
   * @throws ErrorReply if this replica does not lead, or cannot write
   */
  public <T extends @Nullable Object> T call(Supplier<T> step) {
    return call(step, new AtomicLong());
  }

  public void run(Runnable step) {
    call(withoutResult(step));
  }

  /** As {@link #call}, but it returns only once all that the step saw and did is committed. */
  public <T extends @Nullable Object> T callCommitted(Supplier<T> step) {
    AtomicLong position = new AtomicLong();
    T result = call(step, position);
    Journal journal = engine.journal();
    CountDownLatch settled = new CountDownLatch(1);
    journal.whenSettled(position.get(), settled::countDown);
    try {
      if (!settled.await(COMMIT_TIMEOUT_SECONDS, SECONDS)
          || journal.durability(position.get()) != Durability.DURABLE) {
        throw new ErrorReply("CLUSTERDOWN The shard did not commit a step");
      }
    } catch (InterruptedException e) {
      throw cancelled();
    }
    return result;
  }

  public void runCommitted(Runnable step) {
    callCommitted(withoutResult(step));
  }

  private <T extends @Nullable Object> T call(Supplier<T> step, AtomicLong position) {
    enterWhenReady();
    try {
      String refusal = leads() ? engine.writeRefusal() : "CLUSTERDOWN The replica does not lead";
      if (refusal != null) {
        throw new ErrorReply(refusal);
      }
      T result = step.get();
      engine.appendStep();
      position.set(engine.journal().readBarrier());
      return result;
    } finally {
      engine.exit();
      engine.journal().awaitCapacity();
    }
  }

  private void enterWhenReady() {
    long deadlineNanos = System.nanoTime() + WRITE_TIMEOUT_NANOS;
    for (engine.enter(); mustWait(deadlineNanos); engine.enter()) {
      engine.exit();
      try {
        MILLISECONDS.sleep(5);
      } catch (InterruptedException e) {
        throw cancelled();
      }
    }
  }

  private boolean mustWait(long deadlineNanos) {
    return engine.busyError() != null
        || (engine.writeRefusal() != null && leads() && System.nanoTime() - deadlineNanos < 0);
  }

  private boolean leads() {
    return !engine.isClosed()
        && requireNonNull(engine.router().view()).leads()
        && engine.router().slots().isFounded();
  }

  private static Supplier<Boolean> withoutResult(Runnable step) {
    return () -> {
      step.run();
      return true;
    };
  }

  private static CancellationException cancelled() {
    Thread.currentThread().interrupt();
    return new CancellationException("interrupted");
  }
}
