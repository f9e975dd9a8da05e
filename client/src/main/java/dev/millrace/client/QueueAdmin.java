package dev.millrace.client;

import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.function.Function;

/**
 * Acts on a queue as a whole. Changes to many jobs go in steps, so they hold nobody up. A call that
 * throws may have changed some partitions of a sharded queue, and can be repeated.
 */
public final class QueueAdmin {
  /**
   * A failed job that halts its group. Retry, replace or remove it to let the group go on.
   *
   * @param waiting how many jobs of the group wait
   */
  public record Halt(String group, String jobId, Instant failedAt, long waiting) {}

  private static final int STEP = 5_000;

  private final JobQueue<?> queue;
  private final Partitions partitions;

  QueueAdmin(JobQueue<?> queue) {
    this.queue = queue;
    partitions = queue.partitions;
  }

  /** Stops deliveries to every worker. Running jobs go on, and new ones can be added. */
  public void pause() {
    partitions.callEach("QUEUE.PAUSE");
  }

  /** Pauses for a while, as when an outside service asks for fewer requests. */
  public void pauseFor(Duration time) {
    partitions.callEach(key -> new Request("QUEUE.PAUSE").add(key).add("FOR").add(time));
  }

  public void resume() {
    partitions.callEach("QUEUE.RESUME");
  }

  public boolean isPaused() {
    return partitions.callEach("QUEUE.INFO").stream()
        .allMatch(info -> info.field("paused").number() == 1);
  }

  /** Applies all the changes or none, to each partition alike. The broker keeps them. */
  public void configure(QueueSettings settings) {
    partitions.callEach(
        key -> {
          Request request = new Request("QUEUE.CONFIG").add(key);
          settings.changes.forEach((name, value) -> request.add(name).add(value));
          return request;
        });
  }

  /** Gives one group a concurrency of its own, and the queue's rate limit for groups. */
  public void limitGroup(String key, int concurrency) {
    queue.call(groupLimit(key, concurrency));
  }

  /** Gives one group a concurrency and a rate limit of its own. */
  public void limitGroup(String key, int concurrency, int jobsPerPeriod, Duration period) {
    queue.call(
        groupLimit(key, concurrency)
            .add("RATE-LIMIT")
            .add(jobsPerPeriod)
            .add("RATE-PERIOD")
            .add(period));
  }

  /** Makes a group follow the queue's settings again. */
  public void resetGroup(String key) {
    queue.call(onGroup(key));
  }

  /** How many groups are {@linkplain QueueSettings#haltGroupsOnFailure halted}. */
  public long haltedGroupCount() {
    return partitions.callEach("QUEUE.INFO").stream()
        .mapToLong(info -> info.field("halted-groups").number())
        .sum();
  }

  /** Up to {@code count} halts, oldest first, from offset 0 or a page's next offset. */
  public Page<Halt> halts(long offset, int count) {
    return Page.of(
        queue,
        offset,
        count,
        key -> new Request("QUEUE.HALTED").add(key),
        map ->
            new Halt(
                map.field("group").text(),
                map.field("id").text(),
                map.field("failed-at").time(),
                map.field("waiting").number()));
  }

  /** Removes the waiting and delayed jobs, and returns how many. */
  public long drain() {
    return inSteps(
        key -> new Request("QUEUE.DRAIN").add(key).add("DELAYED"),
        JobState.WAITING,
        JobState.DELAYED);
  }

  /** Removes the jobs in any state but active, and returns how many. */
  public long clean(JobState state) {
    return inSteps(key -> cleaning(key, state), state);
  }

  /** Removes the completed, failed or cancelled jobs that finished at least this long ago. */
  public long clean(JobState state, Duration age) {
    return inSteps(key -> cleaning(key, state).add("AGE").add(age), state);
  }

  /**
   * Runs the failed jobs again, and returns how many. It leaves those whose deduplication key
   * another job has.
   */
  public long retryFailed() {
    return inSteps(key -> new Request("QUEUE.RETRY").add(key), JobState.FAILED);
  }

  /** Ends every delay, and returns how many. */
  public long promoteDelayed() {
    return inSteps(key -> new Request("QUEUE.PROMOTE").add(key), JobState.DELAYED);
  }

  /**
   * Deletes the queue with its jobs, schedules and settings. A sharded queue keeps its empty
   * partitions, since its producers and workers know them.
   */
  public void delete() {
    partitions.callEach("DEL");
    if (partitions.isSharded()) {
      partitions.createKeys();
    }
  }

  private Request onGroup(String key) {
    return partitions.request("QUEUE.GROUP", partitions.of(key)).add(key);
  }

  private Request groupLimit(String key, int concurrency) {
    return onGroup(key).add("CONCURRENCY").add(concurrency);
  }

  private static Request cleaning(String key, JobState state) {
    return new Request("QUEUE.CLEAN").add(key).add(state.toString());
  }

  private long inSteps(Function<String, Request> step, JobState... states) {
    return partitions.keys.get().stream().mapToLong(key -> inSteps(key, step, states)).sum();
  }

  /** It stops at the count that it found, or jobs that keep failing would keep it going. */
  private long inSteps(String key, Function<String, Request> step, JobState[] states) {
    Response counts = queue.call(new Request("QUEUE.COUNTS").add(key));
    long found =
        Arrays.stream(states).mapToLong(state -> counts.field(state.toString()).number()).sum();
    long total = 0;
    long limit;
    long changed;
    do {
      limit = Math.max(Math.min(found - total, STEP), 1);
      changed = queue.call(step.apply(key).add("LIMIT").add(limit)).number();
      total += changed;
    } while (changed == limit && total < found);
    return total;
  }
}
