package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Transport;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves everyone who awaits a job of one key, with one listener that runs while they do. */
final class OutcomeWatcher {
  private static final long REVIEW_NANOS = Transport.Line.MAX_BLOCK.toNanos();

  private final JobClient client;
  private final String queue;

  /** Starting a listener waits for the broker, so threads that bring replies never take this. */
  private final Object starting = new Object();

  // Guarded by this.
  private final Map<String, List<Waiter>> waiters = new HashMap<>();

  private volatile @Nullable QueueEvents listener;
  private volatile long lastReviewNanos = System.nanoTime();

  /**
   * @param lastEventId the latest event as the wait began; those up to it may be of a run before a
   *     retry
   */
  private record Waiter(
      CompletableFuture<JobOutcome> outcome, CompletableFuture<Long> lastEventId) {}

  OutcomeWatcher(JobClient client, String queue) {
    this.client = client;
    this.queue = queue;
  }

  /** The future may complete on a thread that must not wait. */
  CompletableFuture<JobOutcome> watch(String id) {
    CompletableFuture<JobOutcome> outcome = new CompletableFuture<>();
    Waiter waiter = new Waiter(outcome, QueueEvents.lastEventId(client, queue));
    synchronized (this) {
      waiters.computeIfAbsent(id, unused -> new ArrayList<>()).add(waiter);
    }
    var unused = outcome.whenComplete((value, failure) -> forgetDone(id));
    try {
      // The listener starts first, so a job that the check below finds unfinished is heard of.
      ensureListener();
    } catch (RuntimeException e) {
      outcome.cancel(false);
      throw e;
    }
    var unusedCheck =
        CompletableFuture.allOf(waiter.lastEventId, check(id))
            .exceptionally(
                failure -> {
                  outcome.completeExceptionally(failure);
                  return null;
                });
    return outcome;
  }

  void close() {
    List<Waiter> left;
    synchronized (this) {
      left = waiters.values().stream().flatMap(List::stream).toList();
    }
    for (Waiter waiter : left) {
      waiter.outcome.completeExceptionally(new IllegalStateException("the client is closed"));
    }
  }

  private void ensureListener() {
    synchronized (starting) {
      if (listener == null) {
        listener =
            new QueueEvents.Builder(client, queue, PartitionKeys.of(List.of(queue)))
                .only(
                    JobEvent.Type.COMPLETED,
                    JobEvent.Type.FAILED,
                    JobEvent.Type.CANCELLED,
                    JobEvent.Type.REMOVED)
                .onMissed(count -> review())
                .onQuiet(this::review)
                .asDaemon()
                .listen(this::hear);
      }
    }
  }

  private void hear(JobEvent event) {
    // A removal with a detail is a replacement, and the wait goes on for the new job.
    boolean replaced = event.type() == JobEvent.Type.REMOVED && !event.rawDetail().isNil();
    for (Waiter waiter : replaced ? List.<Waiter>of() : waitersFor(event.jobId())) {
      JobOutcome outcome =
          new JobOutcome(client, queue, event.jobId(), event.type().toString(), event.rawDetail());
      var unused =
          waiter.lastEventId.thenAccept(
              lastId -> {
                if (event.id() > lastId) {
                  waiter.outcome.complete(outcome);
                }
              });
    }
    // A review normally follows an empty read, which a busy queue never has.
    if (System.nanoTime() - lastReviewNanos > REVIEW_NANOS) {
      review();
    }
  }

  private CompletableFuture<@Nullable Void> check(String id) {
    // Whoever begins to wait after this may be waiting for a later run.
    List<Waiter> asking = waitersFor(id);
    return client
        .transport
        .send(new Request("JOB.AWAIT").add(queue).add(id))
        .thenAccept(
            reply -> {
              if (!reply.isNil()) {
                JobOutcome outcome =
                    new JobOutcome(client, queue, id, reply.item(0).text(), reply.item(1));
                asking.forEach(waiter -> waiter.outcome.complete(outcome));
              }
            });
  }

  /** Asks about every awaited job, as some ends have no event; or stops if there is none. */
  private void review() {
    List<String> ids;
    QueueEvents idle = null;
    synchronized (this) {
      ids = List.copyOf(waiters.keySet());
      if (ids.isEmpty()) {
        idle = listener;
        listener = null;
      }
    }
    if (idle != null) {
      idle.close();
    }
    ids.stream().map(this::check).toList().forEach(MillraceException::await);
    lastReviewNanos = System.nanoTime();
  }

  private synchronized List<Waiter> waitersFor(String id) {
    return List.copyOf(waiters.getOrDefault(id, List.of()));
  }

  private synchronized void forgetDone(String id) {
    List<Waiter> others = waiters.get(id);
    if (others != null && others.removeIf(waiter -> waiter.outcome.isDone()) && others.isEmpty()) {
      waiters.remove(id);
    }
  }
}
