package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.jobs.schedule.Schedule;
import org.jspecify.annotations.Nullable;

/** Answers the questions of reading commands that need a queue's inner structures. */
public final class QueueQueries {
  /**
   * How a job ended.
   *
   * @param state null if the queue knows of no job with the id that has finished or is to finish
   * @param value its result or error, if it had one and that is still kept
   */
  @SuppressWarnings("ArrayRecordComponent") // Outcomes are never compared.
  public record Outcome(@Nullable JobState state, byte @Nullable [] value) {}

  /**
   * A group's counts, and the limits that apply to it. A limit may be {@link QueueSetting#NONE}.
   */
  @SuppressWarnings("ArrayRecordComponent") // Statuses are never compared.
  public record GroupStatus(
      byte[] key,
      int waiting,
      int running,
      long concurrency,
      long rateLimit,
      long ratePeriodMillis,
      long rateUsed,
      int halts) {}

  private QueueQueries() {}

  /** The outcome of a job, even one that has been trimmed, or null if it has yet to finish. */
  public static @Nullable Outcome outcome(JobQueue queue, byte[] id) {
    Job job = queue.find(id);
    if (job != null) {
      return job.state.isFinished() ? new Outcome(job.state, job.outcome()) : null;
    }
    Tombstone tombstone = queue.store.tombstones.find(id);
    if (tombstone == null || !tombstone.state().isFinished()) {
      return new Outcome(null, null);
    }
    long eventId = tombstone.finishEventId();
    boolean isKept = eventId > queue.events.trimmedId();
    return new Outcome(tombstone.state(), isKept ? queue.events.get(eventId).detail() : null);
  }

  /** The group at this position, in an order that is the same on every replica. */
  public static GroupStatus groupAt(JobQueue queue, int rank) {
    return group(queue, queue.store.groups.listing.get(rank));
  }

  /** The group with this key, which must exist. */
  public static GroupStatus group(JobQueue queue, byte[] key) {
    JobGroup group = requireNonNull(queue.store.groups.byKey.get(key));
    return new GroupStatus(
        group.key(),
        group.waitingCount(),
        group.running,
        group.limit(QueueSetting.GROUP_CONCURRENCY, queue.settings),
        group.limit(QueueSetting.GROUP_RATE_LIMIT, queue.settings),
        group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings),
        group.rateUsed,
        group.halts);
  }

  public static int haltCount(JobQueue queue) {
    return queue.halts.size();
  }

  /** The halt at this position, oldest first. */
  public static GroupHalt haltAt(JobQueue queue, int rank) {
    return queue.halts.at(rank);
  }

  public static @Nullable Schedule schedule(JobQueue queue, byte[] name) {
    return queue.schedules.get(name);
  }

  /** The schedule at this position in the order of next ticks. */
  public static Schedule scheduleAt(JobQueue queue, int rank) {
    return queue.schedules.at(rank);
  }

  /**
   * When the next delay, backoff, lease, pause or rate period ends that holds a job back, or never.
   * A schedule's tick is none of those.
   */
  public static long nextProgressMillis(JobQueue queue) {
    return MaintenanceTask.nextProgressMillis(queue);
  }

  /** A job as it was added, from its {@link Job#packed} array. */
  public static Job unpack(byte[] packed) {
    return Job.of(packed);
  }
}
