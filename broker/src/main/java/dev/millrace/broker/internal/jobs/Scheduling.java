package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Setting and running schedules. */
public final class Scheduling {
  /** A clock that is corrected by no more than this repeats no tick of a cron expression. */
  private static final long SMALL_CORRECTION_MILLIS = 60_000;

  private Scheduling() {}

  /**
   * Stores a schedule, and returns its next tick or {@link TimerQueue#NEVER}. One with the same
   * rhythm as before keeps its next tick and its count, so setting it again adds or loses no job.
   */
  public static long set(OpenQueue open, byte[] name, Timetable timetable, NewJob job) {
    Schedule old = open.queue.schedules.get(name);
    Schedule schedule = Schedule.of(name, timetable, job);
    long nowMillis = open.nowMillis;
    if (old != null && timetable.hasRhythmOf(old.timetable())) {
      schedule = goOn(reviewed(old, nowMillis), schedule, nowMillis);
    } else {
      long sinceMillis = timetable.startMillis == nowMillis ? nowMillis - 1 : nowMillis;
      schedule = planned(schedule, 0, sinceMillis);
    }
    putIfChanged(open, old, schedule);
    return schedule.dueAtMillis;
  }

  /** Plans each schedule of a queue that no key holds as if it were set now. For the test kit. */
  public static void startOver(JobQueue queue, long nowMillis) {
    List<Schedule> all =
        IntStream.range(0, queue.scheduleCount()).mapToObj(queue.schedules::at).toList();
    for (Schedule old : all) {
      if (old.dueAtMillis != TimerQueue.NEVER) {
        Schedule fresh = old.with(TimerQueue.NEVER, old.ticks, Job.UNSET);
        queue.put(queue.schedules, planned(fresh, old.ticks, nowMillis));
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

  /** Has the next ticks worked out again, a few at a time, after the clock may have gone back. */
  static void beginReview(OpenQueue open) {
    if (open.queue.scheduleCount() > 0) {
      open.queue.scheduleTimer.beginReview();
      open.db.refreshTimer(open.key);
    }
  }

  /** Reviews a few schedules, and runs one tick, as far as there are any to do. */
  static void step(OpenQueue open) {
    Agenda<Schedule> schedules = open.queue.schedules;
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

  /** Why this JVM cannot work out the schedule's ticks, or null if it can. */
  static @Nullable String faultOf(Schedule schedule) {
    try {
      tickAfter(schedule, schedule.timetable(), schedule.sinceMillis);
      return null;
    } catch (ErrorReply fault) {
      return reasonOf(fault);
    }
  }

  /** Adds one job, however many ticks have passed. */
  private static void tick(OpenQueue open, Schedule due) {
    Schedule next;
    try {
      next = planned(due, due.ticks + 1, open.nowMillis);
    } catch (ErrorReply fault) {
      setAside(open, due, fault);
      return;
    }
    Adding.add(open, due.job());
    open.queue.put(open.queue.schedules, next);
  }

  private static void review(OpenQueue open, Schedule schedule) {
    try {
      putIfChanged(open, schedule, reviewed(schedule, open.nowMillis));
    } catch (ErrorReply fault) {
      setAside(open, schedule, fault);
    }
  }

  /** The new definition with the old one's progress. One that had ended makes up for no tick. */
  private static Schedule goOn(Schedule old, Schedule changed, long nowMillis) {
    if (old.dueAtMillis == TimerQueue.NEVER) {
      return planned(changed, old.ticks, resumeFrom(old, nowMillis));
    }
    long nextMillis = changed.timetable().bound(old.dueAtMillis, old.ticks);
    return changed.with(nextMillis, old.ticks, old.sinceMillis);
  }

  /**
   * The schedule with the next tick that this JVM and its clock give. If it was set aside, that
   * tick may be long past, and then stands for all that were missed.
   */
  private static Schedule reviewed(Schedule schedule, long nowMillis) {
    if (schedule.dueAtMillis <= nowMillis) {
      return schedule;
    }
    boolean isInStep = schedule.sinceMillis != Job.UNSET && schedule.sinceMillis <= nowMillis;
    return planned(
        schedule,
        schedule.ticks,
        isInStep ? schedule.sinceMillis : resumeFrom(schedule, nowMillis));
  }

  /**
   * The present, unless the clock has gone back by little: at most half of the wait for the next
   * tick. Sitting that out delays one tick, where following the clock would repeat one.
   */
  private static long resumeFrom(Schedule schedule, long nowMillis) {
    long sinceMillis = schedule.sinceMillis;
    Timetable timetable = schedule.timetable();
    if (sinceMillis <= nowMillis || (timetable.cron != null && schedule.ticks == 0)) {
      return nowMillis;
    }
    long nextMillis = tickAfter(schedule, timetable, sinceMillis).applyAsLong(sinceMillis);
    long smallMillis =
        Math.max(
            (nextMillis - sinceMillis) / 2, timetable.cron == null ? 0 : SMALL_CORRECTION_MILLIS);
    return sinceMillis - nowMillis <= smallMillis ? sinceMillis : nowMillis;
  }

  /** The schedule with this count, and with its first tick after a time as its next. */
  private static Schedule planned(Schedule schedule, long ticks, long sinceMillis) {
    Timetable timetable = schedule.timetable();
    long nextMillis = tickAfter(schedule, timetable, sinceMillis).applyAsLong(sinceMillis);
    return schedule.with(timetable.bound(nextMillis, ticks), ticks, sinceMillis);
  }

  /** An interval keeps the rhythm of its next tick. If it has none, it counts from a given time. */
  private static LongUnaryOperator tickAfter(
      Schedule schedule, Timetable timetable, long fromMillis) {
    boolean hasNext = schedule.dueAtMillis != TimerQueue.NEVER;
    return timetable.tickAfter(schedule.key(), hasNext ? schedule.dueAtMillis : fromMillis);
  }

  private static void putIfChanged(OpenQueue open, @Nullable Schedule old, Schedule schedule) {
    if (old == null || !schedule.isSameAs(old)) {
      open.queue.put(open.queue.schedules, schedule);
    }
  }

  /** Takes away the next tick. The review on a JVM that can evaluate the schedule gives it back. */
  private static void setAside(OpenQueue open, Schedule schedule, ErrorReply fault) {
    if (schedule.dueAtMillis == TimerQueue.NEVER) {
      return;
    }
    long sinceMillis =
        schedule.sinceMillis == Job.UNSET
            ? Math.min(open.nowMillis, schedule.dueAtMillis - 1)
            : schedule.sinceMillis;
    open.queue.put(
        open.queue.schedules, schedule.with(TimerQueue.NEVER, schedule.ticks, sinceMillis));
    LoggerFactory.getLogger(Scheduling.class)
        .warn(
            "The schedule {} of the queue {} adds no jobs until it is set again, or until the"
                + " broker runs on a Java version that can evaluate it: {}",
            quote(schedule.key()),
            quote(open.key),
            quote(Bytes.of(reasonOf(fault))));
  }

  private static String quote(byte[] text) {
    return Bytes.quote(Bytes.abridge(text, 0, text.length, 200));
  }

  private static String reasonOf(ErrorReply fault) {
    return fault.line().substring("ERR ".length());
  }
}
