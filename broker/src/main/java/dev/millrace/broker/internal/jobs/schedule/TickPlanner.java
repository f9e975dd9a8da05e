package dev.millrace.broker.internal.jobs.schedule;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Works out a schedule's next tick. It changes nothing, and returns a new schedule. Planning throws
 * {@link ErrorReply} if this JVM cannot evaluate the cron expression or its time zone.
 */
public final class TickPlanner {
  /** A clock that is corrected by no more than this repeats no tick of a cron expression. */
  private static final long SMALL_CORRECTION_MILLIS = 60_000;

  private TickPlanner() {}

  /**
   * Plans a schedule that is being set. If it has the rhythm of the one that it replaces, it keeps
   * that one's next tick and count, so setting a schedule again adds or loses no job.
   */
  public static Schedule replacing(@Nullable Schedule old, Schedule schedule, long nowMillis) {
    Timetable timetable = schedule.timetable();
    if (old != null && timetable.hasRhythmOf(old.timetable())) {
      return continued(reviewed(old, nowMillis), schedule, nowMillis);
    }
    return planned(schedule, 0, timetable.startMillis == nowMillis ? nowMillis - 1 : nowMillis);
  }

  /** The schedule after a tick now, which stands for all the ticks that have passed. */
  public static Schedule afterTick(Schedule due, long nowMillis) {
    return planned(due, due.ticks + 1, nowMillis);
  }

  /** The schedule as if it had been set now, except that it keeps its count. */
  public static Schedule restarted(Schedule old, long nowMillis) {
    return planned(old.with(TimerQueue.NEVER, old.ticks, Timetable.UNSET), old.ticks, nowMillis);
  }

  /** The schedule without a next tick. A review that can evaluate it gives the tick back. */
  public static Schedule suspended(Schedule schedule, long nowMillis) {
    long sinceMillis =
        schedule.sinceMillis == Timetable.UNSET
            ? Math.min(nowMillis, schedule.dueAtMillis - 1)
            : schedule.sinceMillis;
    return schedule.with(TimerQueue.NEVER, schedule.ticks, sinceMillis);
  }

  /** Why this JVM cannot work out the schedule's ticks, or null if it can. */
  public static @Nullable String faultOf(Schedule schedule) {
    try {
      tickAfter(schedule, schedule.timetable(), schedule.sinceMillis);
      return null;
    } catch (ErrorReply fault) {
      return reasonOf(fault);
    }
  }

  /** The message of a failure to plan, without its error code. */
  public static String reasonOf(ErrorReply fault) {
    return fault.line().substring("ERR ".length());
  }

  /** The new definition with the old one's progress. One that had ended makes up for no tick. */
  private static Schedule continued(Schedule old, Schedule changed, long nowMillis) {
    if (old.dueAtMillis == TimerQueue.NEVER) {
      return planned(changed, old.ticks, resumeFrom(old, nowMillis));
    }
    long nextMillis = changed.timetable().bound(old.dueAtMillis, old.ticks);
    return changed.with(nextMillis, old.ticks, old.sinceMillis);
  }

  /**
   * The schedule with the next tick that this JVM and its clock give. If it was suspended, that
   * tick may be long past, and then stands for all that were missed.
   */
  public static Schedule reviewed(Schedule schedule, long nowMillis) {
    if (schedule.dueAtMillis <= nowMillis) {
      return schedule;
    }
    boolean isInStep = schedule.sinceMillis != Timetable.UNSET && schedule.sinceMillis <= nowMillis;
    return planned(
        schedule,
        schedule.ticks,
        isInStep ? schedule.sinceMillis : resumeFrom(schedule, nowMillis));
  }

  /**
   * The time from which to plan. It is the present, unless the clock has gone back by at most half
   * of the wait for the next tick. Ignoring such a small step delays one tick, whereas following it
   * would repeat one.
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
}
