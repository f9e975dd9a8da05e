package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Serves everyone who awaits a job of one queue, with one listener that runs while they do. */
final class OutcomeWatcher {
  private final JobClient client;
  private final String queue;

  // Guarded by this.
  private final Map<String, List<CompletableFuture<JobOutcome>>> waiters = new HashMap<>();
  private @Nullable QueueEvents listener;

  OutcomeWatcher(JobClient client, String queue) {
    this.client = client;
    this.queue = queue;
  }

  CompletableFuture<JobOutcome> watch(String id) {
    CompletableFuture<JobOutcome> waiter = new CompletableFuture<>();
    synchronized (this) {
      // The listener starts first, so a job that the check below finds unfinished is heard of.
      if (listener == null) {
        listener =
            new QueueEvents.Builder(client, queue)
                .only(JobEvent.Type.COMPLETED, JobEvent.Type.FAILED, JobEvent.Type.REMOVED)
                .onMissed(count -> review())
                .onQuiet(this::review)
                .asDaemon()
                .listen(event -> settle(event.jobId(), event.type().toString(), event.rawDetail()));
      }
      waiters.computeIfAbsent(id, unused -> new ArrayList<>()).add(waiter);
    }
    var unused = waiter.whenComplete((outcome, failure) -> forgetDone(id));
    var unusedCheck =
        check(id)
            .exceptionally(
                failure -> {
                  waiter.completeExceptionally(failure);
                  return null;
                });
    return waiter;
  }

  void close() {
    List<CompletableFuture<JobOutcome>> left;
    synchronized (this) {
      left = waiters.values().stream().flatMap(List::stream).toList();
    }
    left.forEach(
        waiter -> waiter.completeExceptionally(new IllegalStateException("the client is closed")));
  }

  private CompletableFuture<@Nullable Void> check(String id) {
    return client
        .transport
        .send(new Request("JOB.AWAIT").add(queue).add(id))
        .thenAccept(
            reply -> {
              if (!reply.isNil()) {
                settle(id, reply.item(0).text(), reply.item(1));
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
  }

  private void settle(String id, String state, Response value) {
    List<CompletableFuture<JobOutcome>> settled;
    synchronized (this) {
      settled = waiters.remove(id);
    }
    if (settled != null) {
      JobOutcome outcome = new JobOutcome(client, queue, id, state, value);
      settled.forEach(waiter -> waiter.complete(outcome));
    }
  }

  private synchronized void forgetDone(String id) {
    List<CompletableFuture<JobOutcome>> others = waiters.get(id);
    if (others != null && others.removeIf(Future::isDone) && others.isEmpty()) {
      waiters.remove(id);
    }
  }
}
