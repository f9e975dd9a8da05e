package dev.millrace.client;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import dev.millrace.client.transport.Request;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How a job is to be run. Each method that takes a value gives a changed copy, so one instance can
 * be shared. The method of the same name without one reads it back, and is empty if it was not
 * given. Jackson stores options as the array that {@link #toWords} gives.
 */
public final class JobOptions {
  private static final JobOptions DEFAULTS = new JobOptions(Map.of(), Map.of());
  private static final String HEADER = "HEADER";

  /** The broker counts this much input for each argument, beside its bytes. */
  private static final int WORD_OVERHEAD_BYTES = 24;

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

  /** An option of {@code JOB.ADD}, with the number of values that follow it. */
  private enum Keyword {
    ID(Kind.ID, 1),
    REPLACE(Kind.REPLACE, 0),
    NAME(Kind.NAME, 1),
    PRIORITY(Kind.PRIORITY, 1),
    LIFO(Kind.LIFO, 0),
    DELAY(Kind.START, 1),
    AT(Kind.START, 1),
    ATTEMPTS(Kind.ATTEMPTS, 1),
    BACKOFF(Kind.BACKOFF, 2),
    MAXBACKOFF(Kind.MAX_BACKOFF, 1),
    JITTER(Kind.JITTER, 1),
    TIMEOUT(Kind.TIMEOUT, 1),
    GROUP(Kind.GROUP, 1),
    DEDUP(Kind.DEDUPLICATION, 1),
    THROTTLE(Kind.DEDUPLICATION, 2),
    DEBOUNCE(Kind.DEDUPLICATION, 2);

    final Kind kind;
    final int valueCount;

    Keyword(Kind kind, int valueCount) {
      this.kind = kind;
      this.valueCount = valueCount;
    }
  }

  private record Option(Keyword keyword, List<String> values) {}

  private final Map<Kind, Option> given;
  private final Map<String, String> headers;

  private JobOptions(Map<Kind, Option> given, Map<String, String> headers) {
    this.given = given;
    this.headers = headers;
  }

  /**
   * At once and at priority 0. Attempts, backoff and timeout are left to the {@linkplain
   * QueueSettings#defaultAttempts queue's defaults}.
   */
  public static JobOptions defaults() {
    return DEFAULTS;
  }

  /**
   * The reverse of {@link #toWords}.
   *
   * @throws IllegalArgumentException if a word is no option, or lacks its value
   */
  @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
  public static JobOptions fromWords(List<String> words) {
    JobOptions options = DEFAULTS;
    for (int at = 0, end; at < words.size(); at = end) {
      String word = words.get(at);
      Keyword keyword = word.equals(HEADER) ? null : keywordOf(word);
      end = at + 1 + (keyword == null ? 2 : keyword.valueCount);
      if (end > words.size()) {
        throw new IllegalArgumentException("the option " + word + " lacks a value");
      }
      String[] values = words.subList(at + 1, end).toArray(String[]::new);
      options =
          keyword == null ? options.header(values[0], values[1]) : options.with(keyword, values);
    }
    return options;
  }

  /** The options as {@code JOB.ADD} takes them, which is also a form for storing them. */
  @JsonValue
  public List<String> toWords() {
    List<String> words = new ArrayList<>();
    for (Option option : given.values()) {
      words.add(option.keyword.name());
      words.addAll(option.values);
    }
    headers.forEach((name, value) -> Collections.addAll(words, HEADER, name, value));
    return Collections.unmodifiableList(words);
  }

  /** A job whose id the queue knows is not added again. By default the id is made up. */
  public JobOptions id(String id) {
    return with(Keyword.ID, id);
  }

  public Optional<String> id() {
    return Optional.ofNullable(givenId());
  }

  /**
   * Takes the place of the job with this id, in one step, unless that job is running. If there is
   * none, the job is added under this id.
   */
  public JobOptions replace(String id) {
    return id(id).with(Keyword.REPLACE);
  }

  public boolean replaces() {
    return given.containsKey(Kind.REPLACE);
  }

  /** A label for handlers and listings. By default it is empty. */
  public JobOptions name(String name) {
    return with(Keyword.NAME, name);
  }

  public Optional<String> name() {
    return last(Keyword.NAME, text -> text);
  }

  /** Lower goes first. The default is 0. */
  public JobOptions priority(int priority) {
    return with(Keyword.PRIORITY, Integer.toString(priority));
  }

  public Optional<Integer> priority() {
    return last(Keyword.PRIORITY, Integer::valueOf);
  }

  /** Goes before the waiting jobs of its priority. */
  public JobOptions lifo() {
    return with(Keyword.LIFO);
  }

  public boolean isLifo() {
    return given.containsKey(Kind.LIFO);
  }

  public JobOptions delay(Duration delay) {
    return with(Keyword.DELAY, millis(delay));
  }

  public Optional<Duration> delay() {
    return duration(Keyword.DELAY);
  }

  public JobOptions at(Instant time) {
    return with(Keyword.AT, Long.toString(time.toEpochMilli()));
  }

  public Optional<Instant> at() {
    return last(Keyword.AT, text -> Instant.ofEpochMilli(Long.parseLong(text)));
  }

  /** How often it is tried before it has failed for good. The default is the queue's, or 1. */
  public JobOptions attempts(int attempts) {
    return with(Keyword.ATTEMPTS, Integer.toString(attempts));
  }

  public Optional<Integer> attempts() {
    return last(Keyword.ATTEMPTS, Integer::valueOf);
  }

  /** The pause after each failed attempt. The default is the queue's, or none. */
  public JobOptions fixedBackoff(Duration pause) {
    return with(Keyword.BACKOFF, "FIXED", millis(pause));
  }

  public Optional<Duration> fixedBackoff() {
    return duration(Keyword.BACKOFF).filter(pause -> "FIXED".equals(first(Kind.BACKOFF)));
  }

  /** A pause that doubles with each failed attempt. */
  public JobOptions exponentialBackoff(Duration firstPause) {
    return with(Keyword.BACKOFF, "EXPONENTIAL", millis(firstPause));
  }

  public Optional<Duration> exponentialBackoff() {
    return duration(Keyword.BACKOFF).filter(pause -> fixedBackoff().isEmpty());
  }

  public JobOptions maxBackoff(Duration longestPause) {
    return with(Keyword.MAXBACKOFF, millis(longestPause));
  }

  public Optional<Duration> maxBackoff() {
    return duration(Keyword.MAXBACKOFF);
  }

  /** Shortens each pause by a random share of up to this much. The default is 0. */
  public JobOptions jitterPercent(int percent) {
    return with(Keyword.JITTER, Integer.toString(percent));
  }

  public Optional<Integer> jitterPercent() {
    return last(Keyword.JITTER, Integer::valueOf);
  }

  /**
   * Fails an attempt that takes longer, and interrupts its handler. The default is the queue's, or
   * none.
   */
  public JobOptions timeout(Duration timeout) {
    return with(Keyword.TIMEOUT, millis(timeout));
  }

  /** It is also empty after {@link #noTimeout}. */
  public Optional<Duration> timeout() {
    return "NONE".equals(first(Kind.TIMEOUT)) ? Optional.empty() : duration(Keyword.TIMEOUT);
  }

  /** Lets an attempt take any time, even if the queue has a default timeout. */
  public JobOptions noTimeout() {
    return with(Keyword.TIMEOUT, "NONE");
  }

  /** Runs in order with the other jobs of this key, retries included. */
  public JobOptions group(String key) {
    return with(Keyword.GROUP, key);
  }

  public Optional<String> group() {
    return Optional.ofNullable(groupKey());
  }

  /** Adds nothing while an unfinished job has this key. */
  public JobOptions deduplicate(String key) {
    return with(Keyword.DEDUP, key);
  }

  /** The key that was given to {@link #deduplicate}, or to throttle or debounce. */
  public Optional<String> deduplicationKey() {
    return Optional.ofNullable(first(Kind.DEDUPLICATION));
  }

  /** Adds nothing for this long after a job was added with this key. */
  public JobOptions throttle(String key, Duration period) {
    return with(Keyword.THROTTLE, key, millis(period));
  }

  public Optional<Duration> throttle() {
    return duration(Keyword.THROTTLE);
  }

  /** Waits this long, and replaces a job with this key that has not started. */
  public JobOptions debounce(String key, Duration quiet) {
    return with(Keyword.DEBOUNCE, key, millis(quiet));
  }

  public Optional<Duration> debounce() {
    return duration(Keyword.DEBOUNCE);
  }

  /** A value that travels beside the payload. A job has at most 64, of 16 KB together. */
  public JobOptions header(String name, String value) {
    Map<String, String> changed = new LinkedHashMap<>(headers);
    changed.put(requireNonNull(name), requireNonNull(value));
    return new JobOptions(given, changed);
  }

  public Map<String, String> headers() {
    return Collections.unmodifiableMap(headers);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof JobOptions options
        && given.equals(options.given)
        && headers.equals(options.headers);
  }

  @Override
  public int hashCode() {
    return 31 * given.hashCode() + headers.hashCode();
  }

  @Override
  public String toString() {
    return toWords().toString();
  }

  JobOptions withFallbackHeaders(Map<String, String> fallbacks) {
    if (fallbacks.isEmpty()) {
      return this;
    }
    Map<String, String> merged = new LinkedHashMap<>(headers);
    fallbacks.forEach(merged::putIfAbsent);
    return new JobOptions(given, merged);
  }

  @Nullable String givenId() {
    return first(Kind.ID);
  }

  /** The id of the job that this one is to replace, if any. */
  @Nullable String replacedId() {
    return replaces() ? givenId() : null;
  }

  /** Whether a group or a deduplication key binds the job to a partition. */
  boolean hasKey() {
    return given.containsKey(Kind.GROUP) || given.containsKey(Kind.DEDUPLICATION);
  }

  @Nullable String groupKey() {
    return first(Kind.GROUP);
  }

  /** What chooses the job's partition, if anything does. */
  @Nullable String placement() {
    if (given.containsKey(Kind.GROUP)) {
      return groupKey();
    }
    return first(given.containsKey(Kind.DEDUPLICATION) ? Kind.DEDUPLICATION : Kind.ID);
  }

  /** About how much these options add to a command. */
  long size() {
    return given.isEmpty() && headers.isEmpty()
        ? 0
        : toWords().stream().mapToLong(word -> WORD_OVERHEAD_BYTES + word.length()).sum();
  }

  void writeTo(Request request) {
    if (!given.isEmpty()) {
      for (Option option : given.values()) {
        request.add(option.keyword.name());
        option.values.forEach(option.keyword == Keyword.GROUP ? request::addGroup : request::add);
      }
    }
    if (!headers.isEmpty()) {
      headers.forEach((name, value) -> request.add(HEADER).add(name).add(value));
    }
  }

  private @Nullable String first(Kind kind) {
    Option option = given.get(kind);
    return option == null ? null : option.values.get(0);
  }

  private <V> Optional<V> last(Keyword keyword, Function<String, V> reader) {
    return Optional.ofNullable(given.get(keyword.kind))
        .filter(option -> option.keyword == keyword)
        .map(option -> reader.apply(option.values.get(keyword.valueCount - 1)));
  }

  private Optional<Duration> duration(Keyword keyword) {
    return last(keyword, text -> Duration.ofMillis(Long.parseLong(text)));
  }

  private JobOptions with(Keyword keyword, String... values) {
    Map<Kind, Option> changed = new EnumMap<>(Kind.class);
    changed.putAll(given);
    changed.put(keyword.kind, new Option(keyword, List.of(values)));
    return new JobOptions(changed, headers);
  }

  private static Keyword keywordOf(String word) {
    try {
      return Keyword.valueOf(word);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("'" + word + "' is no option of a job", e);
    }
  }

  private static String millis(Duration duration) {
    return Long.toString(Request.millisOf(duration));
  }
}
