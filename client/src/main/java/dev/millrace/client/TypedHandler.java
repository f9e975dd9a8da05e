package dev.millrace.client;

import dev.millrace.client.internal.support.Failures;
import dev.millrace.client.internal.worker.Delivery;
import dev.millrace.client.internal.worker.DeliveryHandler;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the payloads of a worker's jobs, and passes them to the user's handler. */
final class TypedHandler<T> implements DeliveryHandler {
  private final JobQueue<T> queue;
  private final BatchHandler<T> handler;

  TypedHandler(JobQueue<T> queue, BatchHandler<T> handler) {
    this.queue = queue;
    this.handler = handler;
  }

  @Override
  public void handle(List<Delivery> batch) throws Exception {
    List<Job<T>> jobs;
    if (batch.size() == 1) {
      Job<T> job = read(batch.get(0));
      jobs = job == null ? List.of() : List.of(job);
    } else {
      jobs = batch.stream().map(this::read).filter(Objects::nonNull).toList();
    }
    if (!jobs.isEmpty()) {
      queue.client.interceptors.aroundHandler(jobs, () -> handler.handle(jobs));
    }
  }

  @Override
  public Optional<String> unrecoverableReason(Throwable failure) {
    return Failures.messageOf(UnrecoverableException.class, failure);
  }

  /** Null if the job is lost, or has just been failed because its payload cannot be read. */
  private @Nullable Job<T> read(Delivery delivery) {
    if (delivery.isLost()) {
      return null;
    }
    try {
      return new Job<>(queue, delivery, queue.codec.read(delivery.payload()));
    } catch (RuntimeException e) {
      delivery.failForGood("the payload is " + e.getMessage());
    } catch (Throwable e) {
      // Another worker may have the class or the memory that this one lacks.
      delivery.fail("the payload could not be read: " + Failures.describe(e));
    }
    return null;
  }
}
