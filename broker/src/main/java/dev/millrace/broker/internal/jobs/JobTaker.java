package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hands jobs to workers, within the limits of the queue and its groups. */
public final class JobTaker {
  /**
   * A token is a random number below this, plus the queue's event count. The random part keeps it
   * from repeating in a queue that is made anew or rolled back, and the count does so when a broker
   * with a fixed seed restarts. The sum fits a Lua number exactly.
   */
  private static final long TOKEN_BOUND = 1L << 52;

  private JobTaker() {}

  /** Delivers up to {@code count} jobs, and ends with the one that reaches {@code maxBytes}. */
  public static List<Job> take(
      OpenQueue open, int count, long maxBytes, long leaseMillis, byte @Nullable [] holder) {
    return deliver(open, count, maxBytes, leaseMillis, holder, Job.UNSET);
  }

  /** As {@link #take}, and remembers the outcome for {@link #retake}. */
  public static List<Job> takeNumbered(
      OpenQueue open, int count, long maxBytes, long leaseMillis, byte[] holder, long serial) {
    List<Job> taken = deliver(open, count, maxBytes, leaseMillis, holder, serial);
    if (!taken.isEmpty()) {
      long untilMillis =
          open.nowMillis + Math.max(leaseMillis, open.queue.get(QueueSetting.RESEND_WINDOW));
      List<byte[]> ids = new ArrayList<>(taken.size());
      taken.forEach(job -> ids.add(job.key()));
      open.queue.put(open.queue.receipts, new TakeReceipt(holder, untilMillis, serial, ids));
    }
    return taken;
  }

  /** The jobs that a resent take still holds, leased anew, or null if this take is no resend. */
  public static @Nullable List<Job> retake(
      OpenQueue open, long leaseMillis, byte[] holder, long serial) {
    TakeReceipt receipt = open.queue.receipts.get(holder);
    if (receipt == null || receipt.serial != serial) {
      return null;
    }
    List<Job> held = new ArrayList<>();
    for (byte[] id : receipt.jobIds) {
      Job job = open.queue.find(id);
      if (job != null
          && job.state == JobState.ACTIVE
          && job.serial == serial
          && Arrays.equals(job.holder, holder)) {
        held.add(Leases.lease(open, job, leaseMillis));
      }
    }
    return held;
  }

  private static List<Job> deliver(
      OpenQueue open,
      int count,
      long maxBytes,
      long leaseMillis,
      byte @Nullable [] holder,
      long serial) {
    JobQueue queue = open.queue;
    int allowed = (int) Math.min(Math.min(count, queue.count(JobState.WAITING)), allowance(queue));
    if (allowed <= 0) {
      return List.of();
    }
    List<Job> taken = new ArrayList<>(allowed);
    long bytes = 0;
    while (taken.size() < allowed && bytes < maxBytes) {
      Job next = taken.isEmpty() ? queue.next() : nextUnlessDamaged(queue);
      if (next == null || AgeLimit.isOverdue(open, next)) {
        break;
      }
      Job job = queue.beginUpdate(next);
      job.state = JobState.ACTIVE;
      job.started = true;
      job.startedAtMillis = open.nowMillis;
      job.token = open.jobs.random.nextLong(1, TOKEN_BOUND) + queue.lastCursor();
      job.leaseMillis = leaseMillis;
      job.leaseUntilMillis = open.nowMillis + leaseMillis;
      job.holder = holder;
      job.serial = serial;
      useTurn(open, job.options.group);
      queue.commitUpdate(job);
      open.emit(EventType.ACTIVE, job.key(), holder);
      taken.add(job);
      bytes += job.packed.length;
      // Groups take turns, so each delivery may thaw the rest of another run.
      open.spillThawed();
    }
    useRate(open, taken.size());
    return taken;
  }

  /** A take that has begun ends before a job that cannot be read, and the next take reports it. */
  private static @Nullable Job nextUnlessDamaged(JobQueue queue) {
    try {
      return queue.next();
    } catch (DamagedBlockException e) {
      return null;
    }
  }

  /** Whether a take would get a job now. */
  public static boolean isReady(JobQueue queue) {
    return queue.count(JobState.WAITING) > 0
        && allowance(queue) > 0
        && WaitingLine.hasNext(queue.store);
  }

  private static long allowance(JobQueue queue) {
    return queue.isPaused()
        ? 0
        : Math.max(
            0,
            Math.min(
                queue.get(QueueSetting.CONCURRENCY) - queue.runningCount(),
                queue.get(QueueSetting.RATE_LIMIT) - queue.get(QueueVariable.RATE_USED)));
  }

  private static void useTurn(OpenQueue open, byte @Nullable [] groupKey) {
    JobQueue queue = open.queue;
    if (groupKey == null) {
      if (queue.groupCount() > 0) {
        queue.set(QueueVariable.UNGROUPED_TURN, queue.nextPlace());
      }
      return;
    }
    JobGroup group = queue.store.groups.beginUpdate(groupKey);
    group.turn = queue.nextPlace();
    if (group.limit(QueueSetting.GROUP_RATE_LIMIT, queue.settings) != QueueSetting.NONE
        && group.rateUsed++ == 0) {
      group.rateEndsAtMillis =
          open.nowMillis + group.limit(QueueSetting.GROUP_RATE_PERIOD, queue.settings);
    }
    queue.recordGroup(group);
  }

  private static void useRate(OpenQueue open, int deliveries) {
    JobQueue queue = open.queue;
    if (deliveries > 0 && queue.get(QueueSetting.RATE_LIMIT) != QueueSetting.NONE) {
      long used = queue.get(QueueVariable.RATE_USED);
      if (used == 0) {
        queue.set(QueueVariable.RATE_ENDS_AT, open.nowMillis + queue.get(QueueSetting.RATE_PERIOD));
      }
      queue.set(QueueVariable.RATE_USED, used + deliveries);
    }
  }
}
