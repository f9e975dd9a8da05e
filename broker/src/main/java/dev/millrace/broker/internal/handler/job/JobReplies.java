package dev.millrace.broker.internal.handler.job;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.jobs.Attempt;
import dev.millrace.broker.internal.jobs.Child;
import dev.millrace.broker.internal.jobs.Ending;
import dev.millrace.broker.internal.jobs.FlowLink;
import dev.millrace.broker.internal.jobs.GroupHalt;
import dev.millrace.broker.internal.jobs.Job;
import dev.millrace.broker.internal.jobs.JobOptions;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobState;
import dev.millrace.broker.internal.jobs.Labels;
import dev.millrace.broker.internal.jobs.Leases;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.jobs.QueueDefaults;
import dev.millrace.broker.internal.jobs.QueueQueries;
import dev.millrace.broker.internal.jobs.Scheduler;
import dev.millrace.broker.internal.jobs.schedule.Schedule;
import dev.millrace.broker.internal.jobs.schedule.TickPlanner;
import dev.millrace.broker.internal.jobs.schedule.Timetable;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.List;
import java.util.Objects;

/** Jobs, children, groups and schedules as replies show them. */
final class JobReplies {
  private JobReplies() {}

  static void writeDelivery(ReplySink reply, Job job, boolean withDetails) {
    reply.array(withDetails ? 6 : 5);
    reply.bulk(job.key());
    reply.bulk(Longs.format(job.token()));
    reply.bulk(job.options().name);
    writePayload(reply, job);
    reply.integer(job.failures() + 1L);
    if (withDetails) {
      writeDetails(reply, job.options());
    }
  }

  static void writeAttempt(ReplySink reply, Attempt attempt) {
    new MapReply()
        .number("attempt", attempt.number())
        .number("started-at", attempt.startedAtMillis())
        .number("ended-at", attempt.endedAtMillis())
        .bytesIfSet("holder", attempt.holder())
        .text(
            "outcome",
            attempt.ending() == Ending.DONE
                ? JobState.COMPLETED.label()
                : Labels.of(attempt.ending()))
        .bytesIfSet("error", attempt.reason())
        .bytesIfSet("trace", attempt.trace())
        .writeTo(reply);
  }

  static void writeJob(ReplySink reply, byte[] queueKey, JobQueue queue, Job job) {
    JobOptions options = job.options();
    MapReply map =
        new MapReply()
            .bytesIfSet("id", job.key())
            .bytesIfSet("name", options.name)
            .put("payload", sink -> writePayload(sink, job))
            .text("state", job.state().label())
            .number("priority", options.priority)
            .number("attempts", options.attempts)
            .number("failures", job.failures())
            .number("stalls", job.stalls())
            .number("created-at", job.createdAtMillis());
    putOptions(map, options)
        .numberIfSet("due-at", job.dueAtMillis())
        .numberIfSet("started-at", job.startedAtMillis())
        .bytesIfSet("holder", job.holder())
        .numberIfSet(
            "lease-until",
            job.state() == JobState.ACTIVE ? Leases.endMillis(queue, job) : Job.UNSET)
        .numberIfSet("finished-at", job.finishedAtMillis())
        .bytesIfSet("result", job.result())
        .bytesIfSet("error", job.error())
        .bytesIfSet("progress", job.progress())
        .numberIfSet("step", options.step)
        .numberIfSet("log-lines", job.logLines().size());
    FlowLink link = options.flow();
    if (link != null && link.parentId() != null) {
      map.bytesIfSet("parent-queue", Objects.requireNonNullElse(link.parentQueue(), queueKey))
          .bytesIfSet("parent-id", link.parentId())
          .text("on-fail", Labels.of(link.onFail()));
    }
    if (job.childCount() > 0) {
      map.number("children", job.childCount()).number("pending-children", job.pendingChildren());
    }
    map.writeTo(reply);
  }

  /** Writes {@code [state, value]} and returns true, unless the job has yet to finish. */
  static boolean writeOutcome(ReplySink reply, JobQueue queue, byte[] id) {
    QueueQueries.Outcome outcome = QueueQueries.outcome(queue, id);
    if (outcome == null) {
      return false;
    }
    reply.array(2);
    reply.bulk(outcome.state() == null ? "unknown" : outcome.state().label());
    reply.bulkOrNull(outcome.value());
    return true;
  }

  static void writeChild(ReplySink reply, byte[] queueKey, Job parent, int index) {
    Child child = parent.child(index);
    reply.array(4);
    reply.bulk(Objects.requireNonNullElse(child.queue(), queueKey));
    reply.bulk(child.id());
    reply.bulk(Labels.of(child.status()));
    reply.bulkOrNull(child.value());
  }

  static void writeGroup(ReplySink reply, JobQueue queue, int rank) {
    QueueQueries.GroupStatus group = QueueQueries.groupAt(queue, rank);
    new MapReply()
        .bytesIfSet("key", group.key())
        .number("waiting", group.waiting())
        .number("running", group.running())
        .limit("concurrency", group.concurrency())
        .limit("rate-limit", group.rateLimit())
        .number("rate-period", group.ratePeriodMillis())
        .number("rate-used", group.rateUsed())
        .numberIfSet("halted", group.halts())
        .writeTo(reply);
  }

  static void writeHalt(ReplySink reply, JobQueue queue, int rank) {
    GroupHalt halt = QueueQueries.haltAt(queue, rank);
    new MapReply()
        .bytesIfSet("group", halt.group())
        .bytesIfSet("id", halt.key())
        .number("failed-at", halt.dueAtMillis)
        .number("waiting", QueueQueries.group(queue, halt.group()).waiting())
        .writeTo(reply);
  }

  /** Writes nil if there is no such schedule. */
  static void writeSchedule(ReplySink reply, JobQueue queue, byte[] name) {
    Schedule schedule = QueueQueries.schedule(queue, name);
    if (schedule == null) {
      reply.nullBulk();
      return;
    }
    Timetable timetable = schedule.timetable();
    NewJob template = Scheduler.jobOf(schedule);
    JobOptions options = template.options;
    QueueDefaults.apply(queue, options);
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
    String fault = TickPlanner.faultOf(schedule);
    if (fault != null) {
      map.text("error", fault);
    } else if (schedule.dueAtMillis != TimerQueue.NEVER) {
      map.number("next", schedule.dueAtMillis);
    }
    map.put("job", putOptions(job, options)::writeTo).writeTo(reply);
  }

  static void writeScheduleAt(ReplySink reply, JobQueue queue, int rank) {
    writeSchedule(reply, queue, QueueQueries.scheduleAt(queue, rank).key());
  }

  /** Most jobs have none of these, and then cost no map. */
  private static void writeDetails(ReplySink reply, JobOptions options) {
    if (options.attempts == 1
        && options.group == null
        && options.step == 0
        && options.headers().isEmpty()) {
      reply.map(0);
      return;
    }
    MapReply map =
        new MapReply()
            .numberIfSet("attempts", options.attempts == 1 ? Job.UNSET : options.attempts)
            .bytesIfSet("group", options.group)
            .numberIfSet("step", options.step);
    putHeaders(map, options).writeTo(reply);
  }

  private static MapReply putHeaders(MapReply map, JobOptions options) {
    List<byte[]> headers = options.headers();
    return headers.isEmpty()
        ? map
        : map.put(
            "headers",
            sink -> {
              sink.map(headers.size() / 2);
              headers.forEach(sink::bulk);
            });
  }

  private static MapReply putOptions(MapReply map, JobOptions options) {
    putHeaders(map, options);
    if (options.lifo) {
      map.number("lifo", 1);
    }
    if (options.backoff != JobOptions.Backoff.NONE) {
      map.text("backoff", Labels.of(options.backoff))
          .number("backoff-delay", options.backoffMillis);
    }
    return map.numberIfSet("max-backoff", options.maxBackoffMillis)
        .numberIfSet("jitter", options.jitterPercent)
        .numberIfSet("timeout", options.timeoutMillis)
        .bytesIfSet("group", options.group)
        .bytesIfSet("dedup", options.dedupKey);
  }

  private static void writePayload(ReplySink reply, Job job) {
    reply.sharedBulk(job.packed(), job.payloadOffset(), job.packed().length - job.payloadOffset());
  }
}
