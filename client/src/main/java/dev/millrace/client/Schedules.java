package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A queue's schedules, each of which adds a job at every tick. The broker keeps and runs them. */
public final class Schedules<T> {
  private static final int MAX_ATTEMPTS = 20;
  private static final long RETRY_NANOS = MILLISECONDS.toNanos(10);

  /**
   * A schedule as it stands.
   *
   * @param rule a cron expression and its zone, or a period such as {@code PT5M}
   * @param nextTick empty once it has ended, and while it has an error
   * @param error why the broker has set it aside, such as a zone that the broker's JVM lacks
   */
  public record Status(
      String name, String rule, long ticks, Optional<Instant> nextTick, Optional<String> error) {}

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
    Partitions partitions = queue.partitions;
    int home = partitions.of(Objects.requireNonNullElse(options.placement(), name));
    Request request = partitions.request("SCHEDULE.SET", home).add(name);
    schedule.writeTo(request);
    options.writeTo(request.add("JOB").add(queue.codec.write(payload)));
    for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
      Optional<Instant> nextTick = queue.call(request).optional().map(Response::time);
      if (partitions.count() == 1 || removeElsewhere(name, home)) {
        return nextTick;
      }
      LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(RETRY_NANOS * attempt));
    }
    throw new IllegalStateException("others keep changing or removing the schedule " + name);
  }

  public Optional<Status> get(String name) {
    return callEach("SCHEDULE.GET", name)
        .filter(map -> !map.isNil())
        .findFirst()
        .map(Schedules::statusOf);
  }

  /**
   * Up to {@code count} schedules, from offset 0 or a page's next offset. Those of one partition
   * come soonest first.
   */
  public Page<Status> list(long offset, int count) {
    return Page.of(
        queue, offset, count, key -> new Request("SCHEDULE.LIST").add(key), Schedules::statusOf);
  }

  /** False if there is none of this name. Jobs that it has added stay. */
  public boolean remove(String name) {
    return callEach("SCHEDULE.DEL", name).anyMatch(removed -> removed.number() == 1);
  }

  /**
   * With another group or deduplication key, the schedule was in another partition. Two upserts at
   * once can so remove each other's, and this says whether any is left.
   */
  private boolean removeElsewhere(String name, int home) {
    IntStream.range(0, queue.partitions.count())
        .filter(partition -> partition != home)
        .mapToObj(partition -> queue.partitions.request("SCHEDULE.DEL", partition).add(name))
        .map(queue.client.transport::send)
        .toList()
        .forEach(MillraceException::await);
    return get(name).isPresent();
  }

  private Stream<Response> callEach(String command, String name) {
    return queue.partitions.callEach(key -> new Request(command).add(key).add(name)).stream();
  }

  private static Status statusOf(Response map) {
    Response every = map.field("every");
    return new Status(
        map.field("name").text(),
        every.isNil()
            ? map.field("cron").text() + " " + map.field("tz").text()
            : Duration.ofMillis(every.number()).toString(),
        map.field("count").number(),
        map.field("next").optional().map(Response::time),
        map.field("error").optional().map(Response::text));
  }
}
