package dev.millrace.client;

import dev.millrace.client.transport.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** How a job is to be run. Each method gives a changed copy, so one instance can be shared. */
public final class JobOptions {
  private static final JobOptions DEFAULTS = new JobOptions(Map.of());

  /** Options of one kind replace each other. */
  private enum Kind {
    ID,
    REPLACE,
    NAME,
    PRIORITY,
    LIFO,
    START,
    ATTEMPTS,
    BACKOFF,
    MAX_BACKOFF,
    JITTER,
    TIMEOUT,
    GROUP,
    DEDUPLICATION
  }

  /** An option with a key binds its job to that key's partition. */
  private record Option(@Nullable String key, Consumer<Request> writer) {}

  private final Map<Kind, Option> given;

  private JobOptions(Map<Kind, Option> given) {
    this.given = given;
  }

  /**
   * At once and at priority 0. Attempts, backoff and timeout are left to the {@linkplain
   * QueueSettings#defaultAttempts queue's defaults}.
   */
  public static JobOptions defaults() {
    return DEFAULTS;
  }

  /** A job whose id the queue knows is not added again. By default the id is made up. */
  public JobOptions id(String id) {
    return with(Kind.ID, id, out -> out.add("ID").add(id));
  }

  /**
   * Takes the place of the job with this id, in one step, unless that job is running. If there is
   * none, the job is added under this id.
   */
  public JobOptions replace(String id) {
    return id(id).with(Kind.REPLACE, out -> out.add("REPLACE"));
  }

  /** A label for handlers and listings. By default it is empty. */
  public JobOptions name(String name) {
    return with(Kind.NAME, out -> out.add("NAME").add(name));
  }

  /** Lower goes first. The default is 0. */
  public JobOptions priority(int priority) {
    return with(Kind.PRIORITY, out -> out.add("PRIORITY").add(priority));
  }

  /** Goes before the waiting jobs of its priority. */
  public JobOptions lifo() {
    return with(Kind.LIFO, out -> out.add("LIFO"));
  }

  public JobOptions delay(Duration delay) {
    return with(Kind.START, out -> out.add("DELAY").add(delay));
  }

  public JobOptions at(Instant time) {
    return with(Kind.START, out -> out.add("AT").add(time));
  }

  /** How often it is tried before it has failed for good. The default is the queue's, or 1. */
  public JobOptions attempts(int attempts) {
    return with(Kind.ATTEMPTS, out -> out.add("ATTEMPTS").add(attempts));
  }

  /** The pause after each failed attempt. The default is the queue's, or none. */
  public JobOptions fixedBackoff(Duration pause) {
    return with(Kind.BACKOFF, out -> out.add("BACKOFF").add("FIXED").add(pause));
  }

  /** A pause that doubles with each failed attempt. */
  public JobOptions exponentialBackoff(Duration firstPause) {
    return with(Kind.BACKOFF, out -> out.add("BACKOFF").add("EXPONENTIAL").add(firstPause));
  }

  public JobOptions maxBackoff(Duration longestPause) {
    return with(Kind.MAX_BACKOFF, out -> out.add("MAXBACKOFF").add(longestPause));
  }

  /** Shortens each pause by a random share of up to this much. The default is 0. */
  public JobOptions jitterPercent(int percent) {
    return with(Kind.JITTER, out -> out.add("JITTER").add(percent));
  }

  /**
   * Fails an attempt that takes longer, and interrupts its handler. The default is the queue's, or
   * none.
   */
  public JobOptions timeout(Duration timeout) {
    return with(Kind.TIMEOUT, out -> out.add("TIMEOUT").add(timeout));
  }

  /** Lets an attempt take any time, even if the queue has a default timeout. */
  public JobOptions noTimeout() {
    return with(Kind.TIMEOUT, out -> out.add("TIMEOUT").add("NONE"));
  }

  /** Runs in order with the other jobs of this key, retries included. */
  public JobOptions group(String key) {
    return with(Kind.GROUP, key, out -> out.add("GROUP").addGroup(key));
  }

  /** Adds nothing while an unfinished job has this key. */
  public JobOptions deduplicate(String key) {
    return with(Kind.DEDUPLICATION, key, out -> out.add("DEDUP").add(key));
  }

  /** Adds nothing for this long after a job was added with this key. */
  public JobOptions throttle(String key, Duration period) {
    return with(Kind.DEDUPLICATION, key, out -> out.add("THROTTLE").add(key).add(period));
  }

  /** Waits this long, and replaces a job with this key that has not started. */
  public JobOptions debounce(String key, Duration quiet) {
    return with(Kind.DEDUPLICATION, key, out -> out.add("DEBOUNCE").add(key).add(quiet));
  }

  @Nullable String givenId() {
    return keyOf(Kind.ID);
  }

  /** The id of the job that this one is to replace, if any. */
  @Nullable String replacedId() {
    return given.containsKey(Kind.REPLACE) ? keyOf(Kind.ID) : null;
  }

  /** Whether a group or a deduplication key binds the job to a partition. */
  boolean hasKey() {
    return given.containsKey(Kind.GROUP) || given.containsKey(Kind.DEDUPLICATION);
  }

  @Nullable String groupKey() {
    return keyOf(Kind.GROUP);
  }

  /** What chooses the job's partition, if anything does. */
  @Nullable String placement() {
    if (given.containsKey(Kind.GROUP)) {
      return groupKey();
    }
    return keyOf(given.containsKey(Kind.DEDUPLICATION) ? Kind.DEDUPLICATION : Kind.ID);
  }

  void writeTo(Request request) {
    if (!given.isEmpty()) {
      given.values().forEach(option -> option.writer.accept(request));
    }
  }

  private @Nullable String keyOf(Kind kind) {
    Option option = given.get(kind);
    return option == null ? null : option.key;
  }

  private JobOptions with(Kind kind, Consumer<Request> writer) {
    return with(kind, null, writer);
  }

  private JobOptions with(Kind kind, @Nullable String key, Consumer<Request> writer) {
    Map<Kind, Option> changed = new EnumMap<>(Kind.class);
    changed.putAll(given);
    changed.put(kind, new Option(key, writer));
    return new JobOptions(changed);
  }
}
