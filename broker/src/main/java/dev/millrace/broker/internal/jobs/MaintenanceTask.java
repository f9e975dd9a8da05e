package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a queue does by itself as time passes. Each task says when it is next due, and works in
 * small steps. The earliest of those times is that of the queue's one timer.
 */
enum MaintenanceTask {
  // Tasks run in this order: leases end before jobs become ready, and tidying comes last.
  UPGRADE,
  EXPIRE_LEASE,
  EXPIRE_REVOKED_LEASE,
  PROMOTE,
  FAIL_OVERDUE,
  TICK,
  END_PAUSE,
  END_PERIOD,
  END_GROUP_PERIOD,
  AUDIT,
  TRIM_COMPLETED,
  TRIM_CANCELLED,
  TRIM_FAILED,
  FORGET_TOMBSTONE,
  FORGET_CLAIM,
  FORGET_PRODUCER,
  FORGET_RECEIPT;

  private static final MaintenanceTask[] ALL = values();
  private static final long AT_ONCE = 0;
  private static final int STEPS_PER_TIMER = 8;

  /**
   * Forgetting is not urgent, so its times are rounded up to this. Many entries then share one
   * wake-up and one disk write.
   */
  private static final long TIDY_MILLIS = 1000;

  static long earliestMillis(JobQueue queue) {
    long earliest = TimerQueue.NEVER;
    for (MaintenanceTask task : ALL) {
      earliest = Math.min(earliest, task.dueAtMillis(queue));
    }
    return earliest;
  }

  /** When time alone next brings an unfinished job closer to a worker. */
  static long nextProgressMillis(JobQueue queue) {
    Stream<MaintenanceTask> tasks = Stream.of(EXPIRE_LEASE, EXPIRE_REVOKED_LEASE, PROMOTE);
    if (queue.count(JobState.WAITING) > 0) {
      tasks = Stream.concat(tasks, Stream.of(END_PAUSE, END_PERIOD, END_GROUP_PERIOD));
    }
    return tasks.mapToLong(task -> task.dueAtMillis(queue)).min().orElseThrow();
  }

  /** Does a bounded share of each task that is due, so that a backlog in one delays no other. */
  static void runDue(OpenQueue open) {
    for (MaintenanceTask task : ALL) {
      task.run(open, STEPS_PER_TIMER);
    }
  }

  /** Trims up to so many jobs of each finished state, of those that are due for it. */
  static void trim(OpenQueue open, int steps) {
    for (MaintenanceTask task : List.of(TRIM_COMPLETED, TRIM_CANCELLED, TRIM_FAILED)) {
      task.run(open, steps);
    }
  }

  private void run(OpenQueue open, int steps) {
    for (int done = 0;
        done < steps && open.jobs.stepClock.hasPassed(dueAtMillis(open.queue));
        done++) {
      step(open);
    }
  }

  static long keptCount(JobQueue queue, JobState state) {
    return queue.get(
        state == JobState.FAILED ? QueueSetting.KEEP_FAILED : QueueSetting.KEEP_COMPLETED);
  }

  private long dueAtMillis(JobQueue queue) {
    JobStore store = queue.store;
    return switch (this) {
      case UPGRADE -> QueueUpgrade.isDue(queue) ? AT_ONCE : TimerQueue.NEVER;
      case EXPIRE_LEASE -> firstOrder(store.index(JobState.ACTIVE).hot);
      case EXPIRE_REVOKED_LEASE -> store.revokedLeases.dueAtMillis();
      case PROMOTE -> firstDue(store.index(JobState.DELAYED));
      case FAIL_OVERDUE -> AgeLimit.dueAtMillis(queue);
      case TICK -> queue.scheduleTimer.dueAtMillis(queue.schedules);
      case END_PAUSE -> ifSet(queue.get(QueueVariable.PAUSED_UNTIL));
      case END_PERIOD -> ifSet(queue.get(QueueVariable.RATE_ENDS_AT));
      case END_GROUP_PERIOD -> firstOrder(store.groups.periods);
      case AUDIT -> queue.get(QueueVariable.AUDITING) == 0 ? TimerQueue.NEVER : AT_ONCE;
      case TRIM_COMPLETED -> trimAt(queue, JobState.COMPLETED, QueueSetting.KEEP_COMPLETED_AGE);
      case TRIM_CANCELLED -> trimAt(queue, JobState.CANCELLED, QueueSetting.KEEP_COMPLETED_AGE);
      case TRIM_FAILED ->
          Math.max(
              store.trimFailedFromMillis,
              trimAt(queue, JobState.FAILED, QueueSetting.KEEP_FAILED_AGE));
      case FORGET_TOMBSTONE ->
          store.tombstones.size() > queue.get(QueueSetting.RESEND_IDS)
              ? AT_ONCE
              : tidyAt(store.tombstones.oldestAtMillis(), queue.get(QueueSetting.RESEND_WINDOW));
      case FORGET_CLAIM -> tidyAt(queue.claims.dueAtMillis(), 0);
      case FORGET_PRODUCER -> tidyAt(queue.producers.dueAtMillis(), 0);
      case FORGET_RECEIPT -> tidyAt(queue.receipts.dueAtMillis(), 0);
    };
  }

  private void step(OpenQueue open) {
    JobQueue queue = open.queue;
    switch (this) {
      case UPGRADE -> open.upgrade();
      case EXPIRE_LEASE -> Leases.expire(open, queue.at(JobState.ACTIVE, 0));
      case EXPIRE_REVOKED_LEASE -> Leases.expire(open, queue.store.revokedLeases.at(0));
      case PROMOTE -> JobAdmin.promote(open, queue.at(JobState.DELAYED, 0));
      case FAIL_OVERDUE -> AgeLimit.step(open);
      case TICK -> Scheduler.step(open);
      case END_PAUSE -> JobAdmin.resume(open);
      case END_PERIOD -> {
        queue.set(QueueVariable.RATE_USED, 0);
        queue.set(QueueVariable.RATE_ENDS_AT, Job.UNSET);
      }
      case END_GROUP_PERIOD -> {
        JobGroup group = queue.store.groups.beginUpdate(queue.store.groups.periods.get(0));
        group.rateUsed = 0;
        group.rateEndsAtMillis = Job.UNSET;
        queue.recordGroup(group);
        queue.store.groups.commitUpdate();
      }
      case AUDIT -> open.jobs.flows.auditNext(open);
      case TRIM_COMPLETED -> open.trimOldest(JobState.COMPLETED);
      case TRIM_CANCELLED -> open.trimOldest(JobState.CANCELLED);
      case TRIM_FAILED -> open.trimOldest(JobState.FAILED);
      case FORGET_TOMBSTONE -> queue.forgetOldestTombstone();
      case FORGET_CLAIM -> queue.remove(queue.claims, queue.claims.at(0).key());
      case FORGET_PRODUCER -> queue.remove(queue.producers, queue.producers.at(0).key());
      case FORGET_RECEIPT -> queue.remove(queue.receipts, queue.receipts.at(0).key());
    }
  }

  private static long trimAt(JobQueue queue, JobState state, QueueSetting age) {
    int count = queue.count(state);
    if (count > keptCount(queue, state)) {
      return AT_ONCE;
    }
    return count == 0 || queue.get(age) == QueueSetting.NONE
        ? TimerQueue.NEVER
        : queue.store.index(state).timeMillis(0) + queue.get(age);
  }

  private static long tidyAt(long fromMillis, long afterMillis) {
    return fromMillis == TimerQueue.NEVER
        ? TimerQueue.NEVER
        : (fromMillis + afterMillis + TIDY_MILLIS - 1) / TIDY_MILLIS * TIDY_MILLIS;
  }

  private static long firstOrder(RankedTree<?> tree) {
    return tree.isEmpty() ? TimerQueue.NEVER : tree.firstOrder();
  }

  private static long firstDue(JobIndex delayed) {
    return delayed.isEmpty() ? TimerQueue.NEVER : delayed.sortKey(0);
  }

  private static long ifSet(long millis) {
    return millis == Job.UNSET ? TimerQueue.NEVER : millis;
  }
}
