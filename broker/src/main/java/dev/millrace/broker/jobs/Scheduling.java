package dev.millrace.broker.jobs;

import dev.millrace.broker.time.TimerQueue;

/** Setting and running schedules. */
public final class Scheduling {
  private Scheduling() {}

  /**
   * Stores a schedule, and returns its next tick or {@link TimerQueue#NEVER}. One with the same
   * rhythm as before keeps its next tick and its count, so setting it again adds or loses no job.
   */
  public static long set(OpenQueue open, byte[] name, Timetable timetable, NewJob job) {
    Schedule old = open.queue.schedules.get(name);
    boolean goesOn = old != null && timetable.hasRhythmOf(old.timetable);
    long ticks = old != null && goesOn ? old.ticks : 0;
    long anchorMillis = timetable.startMillis == Job.UNSET ? open.nowMillis : timetable.startMillis;
    long nextMillis;
    if (old != null && goesOn && old.dueAtMillis != TimerQueue.NEVER) {
      nextMillis = old.dueAtMillis;
    } else {
      boolean startsNow = !goesOn && timetable.startMillis == open.nowMillis;
      nextMillis = timetable.after(open.nowMillis - (startsNow ? 1 : 0), anchorMillis);
    }
    Schedule schedule = new Schedule(name, nextMillis, ticks, timetable, job);
    open.queue.put(open.queue.schedules, schedule);
    return schedule.dueAtMillis;
  }

  public static boolean delete(OpenQueue open, byte[] name) {
    boolean exists = open.queue.schedules.get(name) != null;
    if (exists) {
      open.queue.remove(open.queue.schedules, name);
    }
    return exists;
  }

  /** Adds one job, however many ticks have passed, unless even the reserve of memory is used up. */
  static void tick(OpenQueue open, Schedule due) {
    boolean adds = open.jobs.hasRoom.getAsBoolean();
    if (adds) {
      Adding.add(open, due.job);
    }
    long nextMillis = due.timetable.after(open.nowMillis, due.dueAtMillis);
    open.queue.put(
        open.queue.schedules,
        new Schedule(due.key(), nextMillis, due.ticks + (adds ? 1 : 0), due.timetable, due.job));
  }
}
