package dev.millrace.client;

import dev.millrace.client.transport.Request;
import java.time.Duration;
import java.util.Arrays;
import java.util.function.Supplier;

/** Acts on a queue as a whole. Changes to many jobs go in steps, so they hold nobody up. */
public final class QueueAdmin {
  private static final int STEP = 5_000;

  private final JobQueue<?> queue;

  QueueAdmin(JobQueue<?> queue) {
    this.queue = queue;
  }

  /** Stops deliveries to every worker. Running jobs go on, and new ones can be added. */
  public void pause() {
    queue.call(queue.request("QUEUE.PAUSE"));
  }

  /** Pauses for a while, as when an outside service asks for fewer requests. */
  public void pauseFor(Duration time) {
    queue.call(queue.request("QUEUE.PAUSE").add("FOR").add(time));
  }

  public void resume() {
    queue.call(queue.request("QUEUE.RESUME"));
  }

  public boolean isPaused() {
    return queue.call(queue.request("QUEUE.INFO")).field("paused").number() == 1;
  }

  /** Applies all the changes or none. The broker keeps them with the queue. */
  public void configure(QueueSettings settings) {
    Request request = queue.request("QUEUE.CONFIG");
    settings.changes.forEach((name, value) -> request.add(name).add(value));
    queue.call(request);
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
    queue.call(queue.request("QUEUE.GROUP").add(key));
  }

  /** Removes the waiting and delayed jobs, and returns how many. */
  public long drain() {
    return inSteps(
        () -> queue.request("QUEUE.DRAIN").add("DELAYED"), JobState.WAITING, JobState.DELAYED);
  }

  /** Removes the jobs in any state but active, and returns how many. */
  public long clean(JobState state) {
    return inSteps(() -> cleaning(state), state);
  }

  /** Removes the completed or failed jobs that finished at least this long ago. */
  public long clean(JobState state, Duration age) {
    return inSteps(() -> cleaning(state).add("AGE").add(age), state);
  }

  /** Runs the failed jobs again, and returns how many. */
  public long retryFailed() {
    return inSteps(() -> queue.request("QUEUE.RETRY"), JobState.FAILED);
  }

  /** Ends every delay, and returns how many. */
  public long promoteDelayed() {
    return inSteps(() -> queue.request("QUEUE.PROMOTE"), JobState.DELAYED);
  }

  /** Deletes the queue with its jobs, schedules and settings. */
  public void delete() {
    queue.call(queue.request("DEL"));
  }

  private Request groupLimit(String key, int concurrency) {
    return queue.request("QUEUE.GROUP").add(key).add("CONCURRENCY").add(concurrency);
  }

  private Request cleaning(JobState state) {
    return queue.request("QUEUE.CLEAN").add(state.toString());
  }

  /** It stops at the count that it found, or jobs that keep failing would keep it going. */
  private long inSteps(Supplier<Request> step, JobState... states) {
    long found = Arrays.stream(states).mapToLong(queue.counts()::get).sum();
    long total = 0;
    long limit;
    long changed;
    do {
      limit = Math.max(Math.min(found - total, STEP), 1);
      changed = queue.call(step.get().add("LIMIT").add(limit)).number();
      total += changed;
    } while (changed == limit && total < found);
    return total;
  }
}
