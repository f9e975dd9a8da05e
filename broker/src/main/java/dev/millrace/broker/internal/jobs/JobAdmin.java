package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * An operator's changes, such as cancelling, retrying and pausing. A method that acts on one job
 * says whether the job's state allowed it.
 */
public final class JobAdmin {
  static final byte[] CANCELLED = Bytes.of("cancelled");

  /** Packing anew copies the payload, and a snapshot may keep the old copy alive. */
  private static final int MAX_REPACKED_BYTES = 2048;

  private JobAdmin() {}

  public static boolean cancel(OpenQueue open, Job found) {
    if (found.state.isFinished()) {
      return false;
    }
    Job job =
        found.state == JobState.ACTIVE
            ? Leases.revoke(open, found, Ending.CANCELLED)
            : open.queue.beginUpdate(found);
    open.finish(job, JobState.CANCELLED, CANCELLED);
    return true;
  }

  public static boolean retry(OpenQueue open, Job found) {
    if (!found.state.isFinished() || JobAdder.hasRival(open, found)) {
      return false;
    }
    boolean halted = GroupHalts.release(open, found.key());
    Job job = open.queue.beginUpdate(found);
    if (job.state == JobState.CANCELLED) {
      job.error = null;
    }
    job.failures = 0;
    job.stalls = 0;
    // A job that counts as started keeps its place, and its group waits for it.
    job.started = halted && GroupHalts.mayGoFirst(job);
    job.finishedAtMillis = Job.UNSET;
    job.result = null;
    job.progress = null;
    if (job.pendingChildren > 0) {
      job.state = JobState.WAITING_CHILDREN;
      open.queue.commitUpdate(job);
    } else {
      open.enqueue(job, job.dueAtMillis);
    }
    open.emitState(job);
    JobAdder.reclaim(open, job);
    open.jobs.flows.report(open, job, Child.Status.PENDING);
    open.jobs.flows.audit(open, job);
    return true;
  }

  /**
   * Retries the oldest failed jobs, skips those that cannot be retried, and says how many it
   * retried.
   */
  public static int retryFailed(OpenQueue open, int limit) {
    JobQueue queue = open.queue;
    // A parent may fail again as it is retried, and then waits for the next call.
    int failed = queue.count(JobState.FAILED);
    int retried = 0;
    int passed = 0;
    while (retried < limit && retried + passed < failed && passed < queue.count(JobState.FAILED)) {
      Job job = nextToChange(queue, JobState.FAILED, passed, retried);
      if (job == null) {
        break;
      }
      if (retry(open, job)) {
        retried++;
        open.spillThawed();
      } else {
        passed++;
      }
    }
    return retried;
  }

  public static boolean promote(OpenQueue open, Job found) {
    if (found.state != JobState.DELAYED) {
      return false;
    }
    if (found.isView() && found.packed.length <= MAX_REPACKED_BYTES) {
      // Unpacked, a backlog of small jobs would take several times its memory as it comes due.
      open.queue.promotePacked(found, open.newPlace(found.options), open.nowMillis);
    } else {
      open.enqueue(open.queue.beginUpdate(found), Job.UNSET);
    }
    open.emit(EventType.WAITING, found.key(), null);
    return true;
  }

  public static boolean remove(OpenQueue open, Job found) {
    if (found.state == JobState.ACTIVE) {
      return false;
    }
    open.remove(found);
    return true;
  }

  /** Applies a change to the first jobs of a state, which each then leave it, and counts them. */
  public static int sweep(
      OpenQueue open, JobState state, int limit, BiPredicate<OpenQueue, Job> change) {
    int changed = 0;
    while (changed < limit && open.queue.count(state) > 0) {
      Job job = nextToChange(open.queue, state, 0, changed);
      if (job == null || !change.test(open, job)) {
        break;
      }
      changed++;
      open.spillThawed();
    }
    return changed;
  }

  /**
   * A command that has changed jobs ends before one that cannot be read, which the next reports.
   */
  private static @Nullable Job nextToChange(JobQueue queue, JobState state, int rank, int changed) {
    try {
      return queue.at(state, rank);
    } catch (DamagedBlockException e) {
      if (changed == 0) {
        throw e;
      }
      return null;
    }
  }

  /** Removes a job unless it finished less than {@code ageMillis} ago. */
  public static boolean removeIfOlder(OpenQueue open, Job found, long ageMillis) {
    return (ageMillis == 0 || open.nowMillis - found.finishedAtMillis >= ageMillis)
        && remove(open, found);
  }

  /** The time may be {@link TimerQueue#NEVER}. */
  public static void pause(OpenQueue open, long untilMillis) {
    if (!open.queue.isPaused()) {
      open.emit(EventType.PAUSED, Bytes.EMPTY, null);
    }
    open.queue.set(QueueVariable.PAUSED_UNTIL, untilMillis);
  }

  public static void resume(OpenQueue open) {
    if (open.queue.isPaused()) {
      open.queue.set(QueueVariable.PAUSED_UNTIL, Job.UNSET);
      open.emit(EventType.RESUMED, Bytes.EMPTY, null);
    }
  }
}
