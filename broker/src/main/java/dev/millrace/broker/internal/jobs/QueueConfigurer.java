package dev.millrace.broker.internal.jobs;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Changes the limits of a queue or a group, so that what is under way follows them at once. */
public final class QueueConfigurer {
  /** A limit that a group takes from its queue. */
  public static final long INHERITED = JobGroup.INHERITED;

  /** The most jobs of each state that a change trims at once. The queue's timer trims the rest. */
  private static final int TRIM_STEPS = 10_000;

  private QueueConfigurer() {}

  public static void configure(OpenQueue open, Map<QueueSetting, Long> changes) {
    changes.forEach(
        (setting, value) -> {
          long change = value - open.queue.get(setting);
          open.queue.set(setting, value);
          if (change != 0 && setting == QueueSetting.RATE_PERIOD) {
            resizePeriod(open, change);
          } else if (change != 0 && setting == QueueSetting.GROUP_RATE_PERIOD) {
            resizeGroupPeriods(open, change);
          }
        });
    MaintenanceTask.trim(open, TRIM_STEPS);
  }

  /** Each limit may be {@link #INHERITED}. */
  public static void limitGroup(
      OpenQueue open, byte[] key, long concurrency, long rateLimit, long ratePeriodMillis) {
    JobQueue queue = open.queue;
    JobGroup group = queue.store.groups.beginUpdate(key);
    long oldPeriodMillis = group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings);
    group.concurrency = concurrency;
    group.rateLimit = rateLimit;
    group.ratePeriodMillis = ratePeriodMillis;
    long periodMillis = group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings);
    resizePeriod(open, group, periodMillis - oldPeriodMillis);
  }

  private static void resizePeriod(OpenQueue open, long changeMillis) {
    JobQueue queue = open.queue;
    long oldEnd = queue.get(QueueVariable.RATE_ENDS_AT);
    long end = movedEnd(open, oldEnd, changeMillis, queue.get(QueueSetting.RATE_PERIOD));
    queue.set(QueueVariable.RATE_ENDS_AT, end);
    if (end == Job.UNSET) {
      queue.set(QueueVariable.RATE_USED, 0);
    }
  }

  private static void resizeGroupPeriods(OpenQueue open, long changeMillis) {
    JobGroups groups = open.queue.store.groups;
    List<byte[]> affected = new ArrayList<>();
    groups.byKey.forEach(
        group -> {
          if (group.rateEndsAtMillis != Job.UNSET && group.ratePeriodMillis == INHERITED) {
            affected.add(group.key());
          }
        });
    affected.forEach(key -> resizePeriod(open, groups.beginUpdate(key), changeMillis));
  }

  /** Ends the group's update too. */
  private static void resizePeriod(OpenQueue open, JobGroup group, long changeMillis) {
    JobQueue queue = open.queue;
    long periodMillis = group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings);
    group.rateEndsAtMillis = movedEnd(open, group.rateEndsAtMillis, changeMillis, periodMillis);
    if (group.rateEndsAtMillis == Job.UNSET) {
      group.rateUsed = 0;
    }
    queue.recordGroup(group);
    queue.store.groups.commitUpdate();
  }

  /** The end of a period that keeps its start and changes its length, or unset if it is over. */
  private static long movedEnd(OpenQueue open, long endMillis, long changeMillis, long length) {
    long moved = Math.min(endMillis + changeMillis, open.nowMillis + length);
    return Math.min(endMillis, moved) <= open.nowMillis ? Job.UNSET : moved;
  }
}
