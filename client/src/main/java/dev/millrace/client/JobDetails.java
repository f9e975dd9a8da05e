package dev.millrace.client;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.transport.Response;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/** A job as it was when it was read. */
public final class JobDetails<T> {
  private final JobQueue<T> queue;
  private final Response map;

  JobDetails(JobQueue<T> queue, Response map) {
    this.queue = queue;
    this.map = map;
  }

  public String id() {
    return map.field("id").text();
  }

  public String name() {
    return map.field("name").text();
  }

  /**
   * Parses the payload.
   *
   * @throws IllegalArgumentException if it is not of the queue's type
   */
  public T payload() {
    return queue.codec.read(map.field("payload").bytes());
  }

  public JobState state() {
    return WireNames.parse(JobState.class, map.field("state"));
  }

  public int priority() {
    return count("priority");
  }

  /** How many attempts it is allowed. */
  public int attempts() {
    return count("attempts");
  }

  /** How many of its attempts have failed. */
  public int failures() {
    return count("failures");
  }

  /** How often a lease on it has lapsed. */
  public int stalls() {
    return count("stalls");
  }

  public Optional<String> group() {
    return map.field("group").optionalText();
  }

  public Map<String, String> headers() {
    return map.field("headers").texts();
  }

  public Instant createdAt() {
    return map.field("created-at").time();
  }

  /** When a job that is held back may run. */
  public Optional<Instant> dueAt() {
    return time("due-at");
  }

  /** When it was last delivered. */
  public Optional<Instant> startedAt() {
    return time("started-at");
  }

  public Optional<Instant> finishedAt() {
    return time("finished-at");
  }

  /** Who it was last delivered to. A worker's name begins with its host and process id. */
  public Optional<String> holder() {
    return map.field("holder").optionalText();
  }

  /** The reason for its latest failure. */
  public Optional<String> error() {
    return map.field("error").optionalText();
  }

  public <R> Optional<R> result(Class<R> type) {
    return queue.client.read(map.field("result"), type);
  }

  /** For a generic type, such as a list of records. */
  public <R> Optional<R> result(TypeReference<R> type) {
    return queue.client.read(map.field("result"), type.getType());
  }

  public <P> Optional<P> progress(Class<P> type) {
    return queue.client.read(map.field("progress"), type);
  }

  /** For a generic type, such as a list of records. */
  public <P> Optional<P> progress(TypeReference<P> type) {
    return queue.client.read(map.field("progress"), type.getType());
  }

  @Override
  public String toString() {
    return id() + " (" + state() + ")";
  }

  private int count(String field) {
    return Math.toIntExact(map.field(field).number());
  }

  private Optional<Instant> time(String field) {
    return map.field(field).optional().map(Response::time);
  }
}
