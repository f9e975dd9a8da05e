package dev.millrace.client;

import dev.millrace.client.transport.QueueFullException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

/** Changes to a queue's settings. Those that it does not name stay as they are. */
public final class QueueSettings {
  private static final String NONE = "NONE";

  final Map<String, String> changes = new LinkedHashMap<>();

  /** The most jobs active at once, over all workers. By default there is no limit. */
  public QueueSettings concurrency(int jobs) {
    return set("concurrency", jobs);
  }

  public QueueSettings noConcurrencyLimit() {
    return set("concurrency", NONE);
  }

  /** The most deliveries in a period, over all workers. By default there is no limit. */
  public QueueSettings rateLimit(int jobs, Duration period) {
    return set("rate-limit", jobs).set("rate-period", period.toMillis());
  }

  public QueueSettings noRateLimit() {
    return set("rate-limit", NONE);
  }

  /** The most active jobs of each group. The default is 1, and only that keeps strict order. */
  public QueueSettings groupConcurrency(int jobs) {
    return set("group-concurrency", jobs);
  }

  /**
   * Whether a job that fails for good halts its group until it is retried, replaced or removed. By
   * default the group goes on. {@link QueueAdmin#halts} lists such jobs.
   */
  public QueueSettings haltGroupsOnFailure(boolean halt) {
    return set("halt-groups", halt ? 1 : 0);
  }

  /** The most deliveries of each group in a period. By default there is no limit. */
  public QueueSettings groupRateLimit(int jobs, Duration period) {
    return set("group-rate-limit", jobs).set("group-rate-period", period.toMillis());
  }

  public QueueSettings noGroupRateLimit() {
    return set("group-rate-limit", NONE);
  }

  /**
   * The most unfinished jobs, past which an add throws a {@link QueueFullException}. It holds for
   * each partition of a sharded queue. By default there is no limit.
   */
  public QueueSettings maxWaiting(long jobs) {
    return set("max-waiting", jobs);
  }

  public QueueSettings noMaxWaiting() {
    return set("max-waiting", NONE);
  }

  /**
   * Fails a job that has waited this long for a worker. A delay or a backoff does not count. By
   * default a job waits for ever.
   */
  public QueueSettings maxWaitingAge(Duration age) {
    return set("max-waiting-age", age.toMillis());
  }

  public QueueSettings noMaxWaitingAge() {
    return set("max-waiting-age", NONE);
  }

  /**
   * The attempts of each job that is added from now on without a number of its own, whether by a
   * producer, a schedule or an expiry route. The other defaults apply in the same way.
   */
  public QueueSettings defaultAttempts(int attempts) {
    return set("default-attempts", attempts);
  }

  /** The pause after each failed attempt. Zero, the default, is none. */
  public QueueSettings defaultFixedBackoff(Duration pause) {
    return set("default-backoff", pause.toMillis()).set("default-backoff-exponential", 0);
  }

  /** A pause that doubles with each failed attempt. */
  public QueueSettings defaultExponentialBackoff(Duration firstPause) {
    return set("default-backoff", firstPause.toMillis()).set("default-backoff-exponential", 1);
  }

  /** The longest pause of the queue's backoff. It does not apply to a job's own backoff. */
  public QueueSettings defaultMaxBackoff(Duration longestPause) {
    return set("default-max-backoff", longestPause.toMillis());
  }

  public QueueSettings noDefaultMaxBackoff() {
    return set("default-max-backoff", NONE);
  }

  /** Shortens each pause of the queue's backoff by a random share of up to this much. */
  public QueueSettings defaultJitterPercent(int percent) {
    return set("default-jitter", percent);
  }

  /** Fails an attempt that takes longer. */
  public QueueSettings defaultTimeout(Duration timeout) {
    return set("default-timeout", timeout.toMillis());
  }

  public QueueSettings noDefaultTimeout() {
    return set("default-timeout", NONE);
  }

  /** How many lapsed leases a job survives. The default is 10. */
  public QueueSettings maxStalls(int stalls) {
    return set("max-stalls", stalls);
  }

  /** How many completed jobs are kept. The default is 1,000. */
  public QueueSettings keepCompleted(long jobs) {
    return set("keep-completed", jobs);
  }

  /** For how long completed jobs are kept, within their count. By default age does not matter. */
  public QueueSettings keepCompletedFor(Duration age) {
    return set("keep-completed-age", age.toMillis());
  }

  /** How many failed jobs are kept. By default, all. */
  public QueueSettings keepFailed(long jobs) {
    return set("keep-failed", jobs);
  }

  /** For how long failed jobs are kept. By default, for ever. */
  public QueueSettings keepFailedFor(Duration age) {
    return set("keep-failed-age", age.toMillis());
  }

  /** The length of the event log. The default is 10,000. */
  public QueueSettings keepEvents(long events) {
    return set("keep-events", events);
  }

  /** Any setting of {@code QUEUE.CONFIG}, by its name there. */
  public QueueSettings set(String name, Object value) {
    changes.put(name, value.toString());
    return this;
  }
}
