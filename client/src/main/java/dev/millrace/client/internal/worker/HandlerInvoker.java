package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Failures;
import dev.millrace.client.internal.support.OutageReporter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Calls a worker's handler, and gives each job the verdict that the call's end implies. */
final class HandlerInvoker {
  private static final Duration MIN_PAUSE = Duration.ofMillis(100);
  private static final Duration MAX_PAUSE = Duration.ofSeconds(5);

  /** With no refusal for this long, the broker counts as having room again. */
  private static final long CALM_NANOS = MAX_PAUSE.multipliedBy(2).toNanos();

  /**
   * With this many spawns unanswered, a handler waits for its own. In a cluster they may go one by
   * one, and the renewals of leases wait behind them.
   */
  private static final int MAX_SPAWNS_AHEAD = 32;

  private final Semaphore spawnsAhead = new Semaphore(MAX_SPAWNS_AHEAD);
  private final String queue;
  private final DeliveryHandler handler;
  private final BooleanSupplier shuttingDown;
  private final Consumer<Throwable> errors;

  // Guarded by this.
  private @Nullable OutageReporter shortage;
  private long firstRefusalNanos;
  private long lastRefusalNanos;

  HandlerInvoker(
      String queue,
      DeliveryHandler handler,
      BooleanSupplier shuttingDown,
      Consumer<Throwable> errors) {
    this.queue = queue;
    this.handler = handler;
    this.shuttingDown = shuttingDown;
    this.errors = errors;
  }

  /** Returns false if a shutdown cut the call short, so that the thread should do no more. */
  boolean call(List<Delivery> batch) {
    Throwable failure = handle(batch);
    boolean interrupted =
        Thread.currentThread().isInterrupted()
            || (failure != null && Failures.isInterruption(failure));
    if (interrupted && shuttingDown.getAsBoolean()) {
      batch.forEach(job -> job.snooze(Duration.ZERO));
      return false;
    }
    if (failure == null) {
      for (int i = 0; i < batch.size(); i++) {
        batch.get(i).concludeNormally();
      }
    } else {
      batch.stream().filter(Delivery::isLost).forEach(job -> job.snooze(Duration.ZERO));
      if (!batch.stream().allMatch(Delivery::isLost)) {
        batch.forEach(verdictFor(failure, batch.get(0)));
      }
    }
    for (int i = 0; i < batch.size(); i++) {
      spawn(batch.get(i));
    }
    return true;
  }

  private void spawn(Delivery parent) {
    var reply = parent.sendSpawn((job, refusal) -> verdictFor(refusal, job).accept(job));
    if (reply == null) {
      return;
    }
    if (spawnsAhead.tryAcquire()) {
      var unused = reply.whenComplete((response, failure) -> spawnsAhead.release());
    } else {
      parent.awaitSpawn();
    }
  }

  private @Nullable Throwable handle(List<Delivery> batch) {
    try {
      handler.handle(batch);
      return null;
    } catch (Throwable failure) {
      return failure;
    }
  }

  private Consumer<Delivery> verdictFor(Throwable failure, Delivery first) {
    Optional<String> fatal = handler.unrecoverableReason(failure);
    Optional<Duration> pause =
        fatal.isPresent()
            ? Optional.empty()
            : Failures.refusalByFullBroker(failure)
                .or(() -> Failures.refusalByFullQueue(failure))
                .map(this::pauseAfter);
    if (pause.isPresent()) {
      return job -> job.snooze(pause.get());
    }
    Failures.warn(WorkerLog.get(), "The handler failed on " + first, failure);
    String reason = fatal.orElseGet(() -> Failures.describe(failure));
    String trace = Failures.traceOf(failure);
    return job -> job.failWith(reason, fatal.isPresent(), trace);
  }

  /**
   * The pause is as long as the broker has been full, within bounds, so each is about twice the
   * last.
   */
  private synchronized Duration pauseAfter(Throwable refusal) {
    long nowNanos = System.nanoTime();
    if (shortage == null || nowNanos - lastRefusalNanos > CALM_NANOS) {
      shortage = new OutageReporter("store what is sent by the handler of", queue, errors);
      firstRefusalNanos = nowNanos;
    }
    lastRefusalNanos = nowNanos;
    shortage.failed(refusal);
    Duration pause = MIN_PAUSE.plusNanos(nowNanos - firstRefusalNanos);
    return pause.compareTo(MAX_PAUSE) < 0 ? pause : MAX_PAUSE;
  }
}
