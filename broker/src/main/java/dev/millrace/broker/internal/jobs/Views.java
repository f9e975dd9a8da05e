package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Objects;

/** Jobs, children, groups and schedules as replies show them. */
public final class Views {
  private Views() {}

  public static void writeDelivery(ReplySink reply, Job job) {
    reply.array(5);
    reply.bulk(job.key());
    reply.bulk(Longs.format(job.token));
    reply.bulk(job.options.name);
    writePayload(reply, job);
    reply.integer(job.failures + 1L);
  }

  public static void writeJob(ReplySink reply, byte[] queueKey, JobQueue queue, Job job) {
    JobOptions options = job.options;
    MapReply map =
        new MapReply()
            .bytesIfSet("id", job.key())
            .bytesIfSet("name", options.name)
            .put("payload", sink -> writePayload(sink, job))
            .text("state", job.state.label())
            .number("priority", options.priority)
            .number("attempts", options.attempts)
            .number("failures", job.failures)
            .number("stalls", job.stalls)
            .number("created-at", job.createdAtMillis);
    putOptions(map, options)
        .numberIfSet("due-at", job.dueAtMillis)
        .numberIfSet("started-at", job.startedAtMillis)
        .bytesIfSet("holder", job.holder)
        .numberIfSet(
            "lease-until", job.state == JobState.ACTIVE ? queue.leaseUntilMillis(job) : Job.UNSET)
        .numberIfSet("finished-at", job.finishedAtMillis)
        .bytesIfSet("result", job.result)
        .bytesIfSet("error", job.error)
        .bytesIfSet("progress", job.progress)
        .numberIfSet("log-lines", job.logLines.length);
    FlowLink link = options.flow;
    if (link != null && link.parentId() != null) {
      map.bytesIfSet("parent-queue", Objects.requireNonNullElse(link.parentQueue(), queueKey))
          .bytesIfSet("parent-id", link.parentId())
          .text("on-fail", Fields.label(link.onFail()));
    }
    if (job.childCount() > 0) {
      map.number("children", job.childCount()).number("pending-children", job.pendingChildren);
    }
    map.writeTo(reply);
  }

  /** Writes {@code [state, value]} and returns true, unless the job has yet to finish. */
  public static boolean writeOutcome(ReplySink reply, JobQueue queue, byte[] id) {
    Job job = queue.find(id);
    if (job != null && !job.state.isFinished()) {
      return false;
    }
    Tombstone tombstone = job == null ? queue.store.tombstones.find(id) : null;
    String state = "unknown";
    byte[] value = null;
    if (job != null) {
      state = job.state.label();
      value = job.outcome();
    } else if (tombstone != null && tombstone.state().isFinished()) {
      long eventId = tombstone.finishEventId();
      state = tombstone.state().label();
      value = eventId > queue.events.trimmedId() ? queue.events.get(eventId).detail() : null;
    }
    reply.array(2);
    reply.bulk(state);
    reply.bulkOrNull(value);
    return true;
  }

  public static void writeChild(ReplySink reply, byte[] queueKey, Job parent, int index) {
    Child child = parent.child(index);
    reply.array(4);
    reply.bulk(Objects.requireNonNullElse(child.queue(), queueKey));
    reply.bulk(child.id());
    reply.bulk(Fields.label(child.status()));
    reply.bulkOrNull(child.value());
  }

  public static void writeGroup(ReplySink reply, JobQueue queue, int rank) {
    JobGroups groups = queue.store.groups;
    JobGroup group = requireNonNull(groups.byKey.get(groups.listing.get(rank)));
    new MapReply()
        .bytesIfSet("key", group.key())
        .number("waiting", group.line.size())
        .number("running", group.running)
        .limit("concurrency", group.limit(QueueSetting.GROUP_CONCURRENCY, queue.settings))
        .limit("rate-limit", group.limit(QueueSetting.GROUP_RATE_LIMIT, queue.settings))
        .number("rate-period", group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings))
        .number("rate-used", group.rateUsed)
        .writeTo(reply);
  }

  /** Writes nil if there is no such schedule. */
  public static void writeSchedule(ReplySink reply, JobQueue queue, byte[] name) {
    Schedule schedule = queue.schedules.get(name);
    if (schedule == null) {
      reply.nullBulk();
      return;
    }
    Timetable timetable = schedule.timetable();
    NewJob template = schedule.job();
    JobOptions options = template.options;
    MapReply job =
        new MapReply()
            .bytesIfSet("name", options.name)
            .bytesIfSet("payload", template.payload)
            .number("priority", options.priority)
            .number("attempts", options.attempts);
    MapReply map =
        new MapReply().bytesIfSet("name", name).numberIfSet("every", timetable.everyMillis);
    if (timetable.cron != null) {
      map.text("cron", timetable.cron).text("tz", timetable.zone);
    }
    map.numberIfSet("start", timetable.startMillis)
        .numberIfSet("end", timetable.endMillis)
        .numberIfSet("limit", timetable.limit)
        .number("count", schedule.ticks);
    String fault = Scheduling.faultOf(schedule);
    if (fault != null) {
      map.text("error", fault);
    } else if (schedule.dueAtMillis != TimerQueue.NEVER) {
      map.number("next", schedule.dueAtMillis);
    }
    map.put("job", putOptions(job, options)::writeTo).writeTo(reply);
  }

  public static void writeScheduleAt(ReplySink reply, JobQueue queue, int rank) {
    writeSchedule(reply, queue, queue.schedules.at(rank).key());
  }

  private static MapReply putOptions(MapReply map, JobOptions options) {
    if (options.lifo) {
      map.number("lifo", 1);
    }
    if (options.backoff != JobOptions.Backoff.NONE) {
      map.text("backoff", Fields.label(options.backoff))
          .number("backoff-delay", options.backoffMillis);
    }
    return map.numberIfSet("max-backoff", options.maxBackoffMillis)
        .numberIfSet("jitter", options.jitterPercent)
        .numberIfSet("timeout", options.timeoutMillis)
        .bytesIfSet("group", options.group)
        .bytesIfSet("dedup", options.dedupKey);
  }

  private static void writePayload(ReplySink reply, Job job) {
    reply.sharedBulk(job.packed, job.payloadOffset, job.packed.length - job.payloadOffset);
  }
}
