package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.JobTaker;
import dev.millrace.broker.internal.jobs.PartitionRules;
import dev.millrace.broker.internal.jobs.QueueQueries;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * Alternates between waiting for the workers and moving the clock to the next timer.
 *
 * <p>The workers have <i>settled</i> when no job is ready to be taken, and no connected worker
 * holds one. Both are read in one turn of the engine, and a handler adds its own jobs before its
 * job ends, so no work can be missed. Whether a queue has a worker is never guessed, since one that
 * is still connecting looks like none.
 */
final class JobRunner {
  private static final int MAX_WAITS = 10_000;
  private static final long POLL_NANOS = 100_000;

  private record NamedQueue(String name, JobQueue value) {}

  /** The end of something that holds a job of this queue back. */
  private record Wait(String queue, long untilMillis) {}

  private final Engine engine;
  private final WorkerLeases workers;
  private final Consumer<Duration> advance;
  private final Duration patience;
  private final List<String> chosen;

  /** With no queue chosen, all count. */
  JobRunner(
      Engine engine,
      WorkerLeases workers,
      Consumer<Duration> advance,
      Duration patience,
      List<String> chosen) {
    this.engine = engine;
    this.workers = workers;
    this.advance = advance;
    this.patience = patience;
    this.chosen = chosen;
  }

  void runUntilIdle() {
    for (int waits = 0; ; waits++) {
      Optional<Wait> next = settle();
      if (next.isEmpty()) {
        return;
      }
      if (waits == MAX_WAITS) {
        throw new AssertionError(
            ("The queue \"%s\" still has jobs after %d delays. A job may be putting itself off for"
                    + " ever; if that is intended, call runFor.")
                .formatted(next.get().queue(), MAX_WAITS));
      }
      runTo(next.get().untilMillis());
    }
  }

  void runFor(Duration span) {
    runTo(engine.clock().wallMillis() + span.toMillis());
    settle();
  }

  private void runTo(long endMillis) {
    while (!engine.call(() -> engine.keyspace().stepClock().hasPassed(endMillis))) {
      settle();
      long stopMillis = Math.min(endMillis, engine.call(engine.keyspace()::earliestDueMillis));
      advance.accept(Duration.ofMillis(Math.max(0, stopMillis - engine.clock().wallMillis())));
    }
  }

  /** Waits until the workers have settled, and returns the wait that then ends first. */
  private Optional<Wait> settle() {
    record Reading(Optional<String> obstacle, Optional<Wait> next) {}
    long startNanos = System.nanoTime();
    while (true) {
      engine.fireDueTimers();
      Reading reading = engine.call(() -> new Reading(obstacle(), nextWait()));
      if (reading.obstacle().isEmpty()) {
        return reading.next();
      }
      if (Thread.currentThread().isInterrupted()) {
        throw new AssertionError("Interrupted while " + reading.obstacle().get());
      }
      if (Duration.ofNanos(System.nanoTime() - startNanos).compareTo(patience) > 0) {
        throw new AssertionError(
            "After "
                + DatabaseDump.duration(patience.toMillis())
                + ", "
                + reading.obstacle().get());
      }
      LockSupport.parkNanos(POLL_NANOS);
    }
  }

  /** Why the workers have not settled. The engine is held. */
  private Optional<String> obstacle() {
    if (engine.isClosed()) {
      throw new IllegalStateException("the server is closed");
    }
    if (engine.busyError() != null) {
      return Optional.of("a script is still running.");
    }
    return workers
        .held()
        .filter(lease -> isChosen(lease.queueKey()))
        .findFirst()
        .map(
            lease ->
                "a worker still holds the job %s of \"%s\"."
                    .formatted(DatabaseDump.word(lease.jobId()), nameOf(lease.queueKey())))
        .or(this::untakenJobs)
        .or(this::overdueTimer);
  }

  private Optional<String> untakenJobs() {
    return queues().stream()
        .filter(queue -> JobTaker.isReady(queue.value()))
        .findFirst()
        .map(
            queue ->
                ("no worker has taken the jobs of \"%s\" (%d waiting). Start one for that queue, or"
                        + " name only the queues that have one.")
                    .formatted(queue.name(), queue.value().count(JobState.WAITING)));
  }

  private Optional<String> overdueTimer() {
    Keyspace keyspace = engine.keyspace();
    return keyspace.stepClock().hasPassed(keyspace.earliestDueMillis())
        ? Optional.of("a timer that is due has not fired. The server may be paused.")
        : Optional.empty();
  }

  private Optional<Wait> nextWait() {
    return queues().stream()
        .map(queue -> new Wait(queue.name(), QueueQueries.nextProgressMillis(queue.value())))
        .filter(wait -> wait.untilMillis() != TimerQueue.NEVER)
        .min(Comparator.comparingLong(Wait::untilMillis));
  }

  private List<NamedQueue> queues() {
    List<NamedQueue> queues = new ArrayList<>();
    for (int index = 0; index < engine.keyspace().databaseCount(); index++) {
      Database database = engine.keyspace().database(index);
      for (byte[] key : database.keys().queuesBeginning(Bytes.EMPTY)) {
        if (isChosen(key) && database.lookupRaw(key) instanceof JobQueue queue) {
          queues.add(new NamedQueue(nameOf(key), queue));
        }
      }
    }
    return queues;
  }

  private boolean isChosen(byte[] key) {
    return chosen.isEmpty() || chosen.contains(nameOf(key));
  }

  private static String nameOf(byte[] key) {
    return new String(PartitionRules.queueOf(key), UTF_8);
  }
}
