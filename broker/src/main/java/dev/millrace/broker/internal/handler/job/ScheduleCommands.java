package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.IndirectKeys;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.cron.Zones;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.jobs.Scheduler;
import dev.millrace.broker.internal.jobs.schedule.Timetable;
import dev.millrace.broker.internal.timer.TimerQueue;

/** The {@code SCHEDULE} commands. */
final class ScheduleCommands {
  private final Jobs jobs;

  ScheduleCommands(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("SCHEDULE.SET", -7, this::set)
        .syntax(
            "queue:key schedule (EVERY interval-ms:int|CRON expression [TZ zone]) [START start-ms:time] [END end-ms:time]"
                + " [LIMIT ticks:int] JOB payload "
                + JobParser.TUNING_SYNTAX
                + " [DEDUP dedup-key]")
        .summary("Creates or replaces a schedule that adds a job at each tick.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.UPDATE)
        .indirectKeys(IndirectKeys.NONE);
    family
        .add(
            "SCHEDULE.GET",
            3,
            call ->
                JobReplies.writeSchedule(
                    call.reply(), jobs.read(call.db(), call.arg(1)), call.arg(2)))
        .syntax("queue:key schedule")
        .summary("Describes a schedule.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    family
        .add("SCHEDULE.LIST", -2, this::list)
        .syntax("queue:key " + Page.SYNTAX)
        .summary("Lists a queue's schedules, soonest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
    family
        .add("SCHEDULE.DEL", 3, this::delete)
        .syntax("queue:key schedule")
        .summary("Deletes a schedule, and leaves the jobs that it added.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE)
        .indirectKeys(IndirectKeys.NONE);
  }

  private void set(Call call) {
    Args args = new Args(call, 2);
    byte[] name = args.nonEmpty("a schedule's name");
    Timetable timetable = parseTimetable(args);
    NewJob job = JobParser.parse(args, JobParser.Use.SCHEDULE);
    args.expectEnd();
    if (job.options.name.length == 0) {
      job.options.name = name;
    }
    timetable.check(name, call.nowMillis());
    long nextMillis =
        Scheduler.set(jobs.openOrCreate(call.db(), call.arg(1)), name, timetable, job);
    if (nextMillis == TimerQueue.NEVER) {
      call.reply().nullBulk();
    } else {
      call.reply().integer(nextMillis);
    }
  }

  private static Timetable parseTimetable(Args args) {
    Timetable timetable = new Timetable();
    if (args.skip("EVERY")) {
      timetable.everyMillis = args.millis("EVERY", 1);
    } else {
      args.expect("CRON");
      timetable.cron = Bytes.text(args.bytes());
    }
    while (!args.skip("JOB")) {
      if (timetable.cron != null && args.skip("TZ")) {
        timetable.zone = Zones.spell(Bytes.text(args.bytes()));
      } else if (args.skip("START")) {
        timetable.startMillis = args.millis("START", 1);
      } else if (args.skip("END")) {
        timetable.endMillis = args.millis("END", 1);
      } else {
        args.expect("LIMIT");
        timetable.limit = args.number("LIMIT", 1, Long.MAX_VALUE);
      }
    }
    return timetable;
  }

  private void list(Call call) {
    Page page = Page.parse(new Args(call, 2), Page.DEFAULT_COUNT);
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    page.write(
        call.reply(),
        queue.scheduleCount(),
        rank -> JobReplies.writeScheduleAt(call.reply(), queue, rank));
  }

  private void delete(Call call) {
    OpenQueue open = jobs.open(call.db(), call.arg(1));
    call.reply().integer(open != null && Scheduler.delete(open, call.arg(2)) ? 1 : 0);
  }
}
