package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.timer.TimerQueue;

/** Fails the jobs that have waited for {@link QueueSetting#MAX_WAITING_AGE}, oldest first. */
final class AgeLimit {
  private static final long AT_ONCE = 0;

  private AgeLimit() {}

  /** When {@link #step} next has something to do. It does not read the disk. */
  static long dueAtMillis(JobQueue queue) {
    long ageMillis = queue.get(QueueSetting.MAX_WAITING_AGE);
    if (ageMillis == QueueSetting.NONE) {
      return TimerQueue.NEVER;
    }
    WaitingAges ages = queue.store.ages;
    if (ages == null) {
      return queue.count(JobState.WAITING) == 0 ? TimerQueue.NEVER : AT_ONCE;
    }
    if (ages.isSurveying() || ages.isMostlyStale(queue.store)) {
      return AT_ONCE;
    }
    long earliestMillis = ages.earliestMillis();
    return earliestMillis == TimerQueue.NEVER ? TimerQueue.NEVER : earliestMillis + ageMillis;
  }

  /** Fails one job, or does a little work on the index. */
  static void step(OpenQueue open) {
    JobStore store = open.queue.store;
    WaitingAges ages = store.ages;
    if (ages == null || ages.isMostlyStale(store)) {
      store.ages = new WaitingAges(store);
    } else if (ages.isSurveying()) {
      ages.survey(store);
    } else {
      Job overdue = ages.earliest(store);
      if (overdue != null) {
        String reason =
            "waited too long: max-waiting-age is "
                + open.queue.get(QueueSetting.MAX_WAITING_AGE)
                + " ms";
        open.finish(open.queue.beginUpdate(overdue), JobState.FAILED, Bytes.of(reason));
      }
    }
    open.db.refreshTimer(open.key);
  }

  /** Whether a waiting job's time is up, though the timer may have yet to reach it. */
  static boolean isOverdue(OpenQueue open, Job waiting) {
    long ageMillis = open.queue.get(QueueSetting.MAX_WAITING_AGE);
    return ageMillis != QueueSetting.NONE
        && !WaitingAges.isExempt(waiting)
        && open.jobs.stepClock.hasPassed(waiting.joinedAtMillis() + ageMillis);
  }
}
