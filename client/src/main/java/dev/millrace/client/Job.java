package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.internal.payload.Codec;
import dev.millrace.client.internal.worker.Delivery;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One delivery of a job to a handler. The first of {@link #complete}, {@link #fail}, {@link
 * #failForGood}, {@link #snooze} and {@link #resumeAfter} to be called decides its fate, which the
 * broker is told once the handler has returned.
 */
public final class Job<T> {
  private final JobQueue<T> queue;
  private final Delivery delivery;
  private final T payload;

  Job(JobQueue<T> queue, Delivery delivery, T payload) {
    this.queue = queue;
    this.delivery = delivery;
    this.payload = payload;
  }

  public String id() {
    return delivery.id();
  }

  public String queueName() {
    return queue.name();
  }

  public String name() {
    return delivery.name();
  }

  public T payload() {
    return payload;
  }

  /** Counts from 1. A delivery after a lapsed lease or a snooze keeps its number. */
  public int attempt() {
    return delivery.attempt();
  }

  /** Whether the job fails for good if this attempt does. */
  public boolean isLastAttempt() {
    return delivery.attempt() >= delivery.allowedAttempts();
  }

  public Optional<String> group() {
    return delivery.group();
  }

  /** The values that were added beside its payload. */
  public Map<String, String> headers() {
    return delivery.headers();
  }

  /**
   * Whether the handler should stop: the job was cancelled, timed out or went to another worker, or
   * this worker's time to shut down has run out. The handler's thread is interrupted too.
   */
  public boolean isLost() {
    return delivery.isLost();
  }

  /**
   * Gives the job a result, which is stored as a payload would be. One of more than 16 MB fails the
   * job for good.
   */
  public void complete(Object result) {
    delivery.complete(Codec.write(queue.client.mapper, result));
  }

  /** As {@link #complete(Object)}, for a generic type, which the result itself does not know. */
  public <R> void complete(R result, TypeReference<R> type) {
    delivery.complete(Codec.<R>of(queue.client.mapper, type.getType()).write(result));
  }

  /** Fails this attempt. */
  public void fail(String reason) {
    delivery.fail(reason);
  }

  /** Fails the job, whatever attempts remain. */
  public void failForGood(String reason) {
    delivery.failForGood(reason);
  }

  /** Puts the job off without using an attempt. */
  public void snooze(Duration delay) {
    if (delay.isNegative() || delay.toDays() > 365_000) {
      throw new IllegalArgumentException("cannot snooze for " + delay);
    }
    delivery.snooze(delay);
  }

  /**
   * Adds these children once the handler has returned, and runs this job again when they are done.
   * That uses no attempt, and no thread waits meanwhile. The next run has the next {@link #step},
   * and reads their results with {@link #children}. With no children, it follows at once.
   *
   * <p>The children are added all or none. If the broker refuses them, it is as if the handler had
   * thrown that error.
   */
  public void resumeAfter(List<JobFlow> children) {
    String queueName = children.isEmpty() ? queue.name() : children.get(0).queue.name();
    FlowRequest flow =
        queue.client.interceptors.aroundAdd(
            queueName, children.size(), amend -> new FlowRequest(children, delivery.key(), amend));
    delivery.spawn(flow::writeTo);
  }

  /** As {@link #resumeAfter(List)}. */
  public void resumeAfter(JobFlow... children) {
    resumeAfter(List.of(children));
  }

  /**
   * How often the job has waited through {@link #resumeAfter}, so 0 on its first run. A retry keeps
   * the step.
   */
  public int step() {
    return delivery.step();
  }

  /**
   * Reports progress, such as a percentage. False if the job is lost, or the broker full or
   * unreachable.
   */
  public boolean progress(Object value) {
    return delivery.report("JOB.PROGRESS", Codec.write(queue.client.mapper, value));
  }

  /** As {@link #progress(Object)}, for a generic type, which the value itself does not know. */
  public <P> boolean progress(P value, TypeReference<P> type) {
    return delivery.report(
        "JOB.PROGRESS", Codec.<P>of(queue.client.mapper, type.getType()).write(value));
  }

  /** Adds a line to the job's log. False if the job is lost, or the broker full or unreachable. */
  public boolean log(String line) {
    return delivery.report("JOB.LOG", line.getBytes(UTF_8));
  }

  /**
   * How the job's children ended, in the order they were added, those of earlier steps first. A
   * long list is fetched in pages as it is read, so read it in order, and before the handler
   * returns.
   */
  public List<JobOutcome> children() {
    return new ChildOutcomes(queue.client, delivery);
  }

  @Override
  public String toString() {
    return delivery.toString();
  }
}
