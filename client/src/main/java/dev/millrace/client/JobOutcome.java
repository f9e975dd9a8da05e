package dev.millrace.client;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.transport.Response;
import java.util.Optional;

/** How a job ended, as far as a caller or its parent can tell. */
public final class JobOutcome {
  /** The kinds of end. */
  public enum Status {
    COMPLETED,
    FAILED,
    CANCELLED,
    /** It was removed, was trimmed long ago, or never existed. */
    GONE,
    /** A child that has not ended, of a parent that has stopped waiting. */
    PENDING
  }

  private final JobClient client;
  private final String queue;
  private final String id;
  private final Status status;
  private final Response value;

  JobOutcome(JobClient client, String queue, String id, String state, Response value) {
    this.client = client;
    this.queue = queue;
    this.id = id;
    this.value = value;
    this.status =
        switch (state) {
          case "completed" -> Status.COMPLETED;
          case "failed" -> Status.FAILED;
          case "cancelled" -> Status.CANCELLED;
          case "pending" -> Status.PENDING;
          default -> Status.GONE;
        };
  }

  public String queue() {
    return Partitions.queueOf(queue);
  }

  public String id() {
    return id;
  }

  public Status status() {
    return status;
  }

  /** Empty unless it completed with a result. */
  public <R> Optional<R> result(Class<R> type) {
    return status == Status.COMPLETED ? client.read(value, type) : Optional.empty();
  }

  /** For a generic type, such as a list of records. */
  public <R> Optional<R> result(TypeReference<R> type) {
    return status == Status.COMPLETED ? client.read(value, type.getType()) : Optional.empty();
  }

  /** The reason, if it failed, and {@code cancelled} if it was. */
  public Optional<String> error() {
    return status == Status.FAILED || status == Status.CANCELLED
        ? value.optionalText()
        : Optional.empty();
  }

  @Override
  public String toString() {
    Optional<String> cause = status == Status.FAILED ? error() : Optional.empty();
    return id + " " + status + cause.map(reason -> ": " + reason).orElse("");
  }
}
