package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.jobs.schedule.Schedule;
import dev.millrace.broker.internal.jobs.schedule.ScheduleTimer;
import dev.millrace.broker.internal.jobs.schedule.TickPlanner;
import dev.millrace.broker.internal.jobs.schedule.Timetable;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Keeps a queue's schedules, and adds their jobs. {@link TickPlanner} says when. */
public final class Scheduler {
  private Scheduler() {}

  /** Stores a schedule, and returns its next tick or {@link TimerQueue#NEVER}. */
  public static long set(OpenQueue open, byte[] name, Timetable timetable, NewJob job) {
    Schedule old = open.queue.schedules.get(name);
    Schedule schedule =
        TickPlanner.replacing(old, Schedule.of(name, timetable, templateOf(job)), open.nowMillis);
    putIfChanged(open, old, schedule);
    return schedule.dueAtMillis;
  }

  /** Plans each schedule of a queue that no key holds as if it were set now. For the test kit. */
  public static void startOver(JobQueue queue, long nowMillis) {
    List<Schedule> all =
        IntStream.range(0, queue.scheduleCount()).mapToObj(queue.schedules::at).toList();
    for (Schedule old : all) {
      if (old.dueAtMillis != TimerQueue.NEVER) {

        queue.put(queue.schedules, TickPlanner.restarted(old, nowMillis));
      }
    }
  }

  public static boolean delete(OpenQueue open, byte[] name) {
    boolean exists = open.queue.schedules.get(name) != null;
    if (exists) {
      open.queue.remove(open.queue.schedules, name);
    }
    return exists;
  }

  /** The job that the schedule adds at each tick. */
  public static NewJob jobOf(Schedule schedule) {
    return readTemplate(schedule.template());
  }

  static Schedule read(EffectReader in) {
    return Schedule.read(in, template -> templateOf(readTemplate(template)));
  }

  /** Has the next ticks worked out again, a few at a time, after the clock may have gone back. */
  static void beginReview(OpenQueue open) {
    if (open.queue.scheduleCount() > 0) {
      open.queue.scheduleTimer.beginReview();
      open.db.refreshTimer(open.key);
    }
  }

  /** Reviews a few schedules, and runs one tick, as far as there are any to do. */
  static void step(OpenQueue open) {
    DeadlineIndex<Schedule> schedules = open.queue.schedules;
    ScheduleTimer timer = open.queue.scheduleTimer;
    timer.nextToReview(schedules).forEach(schedule -> review(open, schedule));
    if (open.jobs.stepClock.hasPassed(timer.tickAtMillis(schedules))) {
      Schedule due = schedules.at(0);
      // A schedule holds all that its job will, so it is about as large.
      if (open.jobs.hasRoom.test(due.heapBytes())) {
        tick(open, due);
      } else {
        timer.postponeTicks(open.nowMillis);
      }
    }
    open.db.refreshTimer(open.key);
  }

  /** Adds one job, however many ticks have passed. */
  private static void tick(OpenQueue open, Schedule due) {
    Schedule next;
    try {
      next = TickPlanner.afterTick(due, open.nowMillis);
    } catch (ErrorReply fault) {
      suspend(open, due, fault);
      return;
    }
    JobAdder.add(open, jobOf(due));
    open.queue.put(open.queue.schedules, next);
  }

  private static void review(OpenQueue open, Schedule schedule) {
    try {
      putIfChanged(open, schedule, TickPlanner.reviewed(schedule, open.nowMillis));
    } catch (ErrorReply fault) {
      suspend(open, schedule, fault);
    }
  }

  private static void putIfChanged(OpenQueue open, @Nullable Schedule old, Schedule schedule) {
    if (old == null || !schedule.isSameAs(old)) {
      open.queue.put(open.queue.schedules, schedule);
    }
  }

  /** Stops a schedule that this JVM cannot evaluate, and logs why. */
  private static void suspend(OpenQueue open, Schedule schedule, ErrorReply fault) {
    if (schedule.dueAtMillis == TimerQueue.NEVER) {
      return;
    }
    open.queue.put(open.queue.schedules, TickPlanner.suspended(schedule, open.nowMillis));
    LoggerFactory.getLogger(Scheduler.class)
        .warn(
            "The schedule {} of the queue {} adds no jobs until it is set again, or until the"
                + " broker runs on a Java version that can evaluate it: {}",
            quote(schedule.key()),
            quote(open.key),
            quote(Bytes.of(TickPlanner.reasonOf(fault))));
  }

  private static NewJob readTemplate(EffectReader in) {
    return new NewJob(in.getBytes(), JobOptions.read(in));
  }

  private static byte[] templateOf(NewJob job) {
    EffectWriter out = new EffectWriter();
    job.options.write(out.putBytes(job.payload));
    return out.toBytes();
  }

  private static String quote(byte[] text) {
    return Bytes.quote(Bytes.abridge(text, 0, text.length, 200));
  }
}
