package dev.millrace.client;

import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A queue's schedules, each of which adds a job at every tick. The broker keeps and runs them. */
public final class Schedules<T> {
  /**
   * A schedule as it stands.
   *
   * @param rule a cron expression and its zone, or a period such as {@code PT5M}
   * @param nextTick empty once it has ended
   */
  public record Status(String name, String rule, long ticks, Optional<Instant> nextTick) {}

  private final JobQueue<T> queue;

  Schedules(JobQueue<T> queue) {
    this.queue = queue;
  }

  public Optional<Instant> upsert(String name, Schedule schedule, T payload) {
    return upsert(name, schedule, payload, JobOptions.defaults());
  }

  /**
   * Creates or changes a schedule, and returns the time of its next tick. Any number of
   * applications may upsert the same one at each start, and still get one job a tick.
   *
   * @param options without an id, delay, time, throttle or debounce
   */
  public Optional<Instant> upsert(String name, Schedule schedule, T payload, JobOptions options) {
    Request request = queue.request("SCHEDULE.SET").add(name);
    schedule.writeTo(request);
    options.writeTo(request.add("JOB").add(queue.codec.write(payload)));
    return queue.call(request).optional().map(Response::time);
  }

  public Optional<Status> get(String name) {
    return queue.call(queue.request("SCHEDULE.GET").add(name)).optional().map(Schedules::statusOf);
  }

  /** Up to {@code count} schedules, soonest first, from an offset that starts at 0. */
  public Page<Status> list(long offset, int count) {
    Request request =
        queue.request("SCHEDULE.LIST").add("FROM").add(offset).add("COUNT").add(count);
    return Page.of(queue.call(request), Schedules::statusOf);
  }

  /** False if there is none of this name. Jobs that it has added stay. */
  public boolean remove(String name) {
    return queue.changes(queue.request("SCHEDULE.DEL").add(name));
  }

  private static Status statusOf(Response map) {
    Response every = map.field("every");
    return new Status(
        map.field("name").text(),
        every.isNil()
            ? map.field("cron").text() + " " + map.field("tz").text()
            : Duration.ofMillis(every.number()).toString(),
        map.field("count").number(),
        map.field("next").optional().map(Response::time));
  }
}
