package dev.millrace.broker.jobs;

import dev.millrace.broker.bytes.Bytes;
import java.util.function.BiPredicate;

/** Changes made by hand. Those on one job say whether its state allowed them. */
public final class Managing {
  /** A limit that a group takes from its queue. */
  public static final long INHERITED = JobGroup.INHERITED;

  static final byte[] CANCELLED = Bytes.of("cancelled");

  private Managing() {}

  public static boolean cancel(OpenQueue open, Job found) {
    if (found.state.isFinished()) {
      return false;
    }
    Job job = open.queue.lift(found);
    if (job.state == JobState.ACTIVE) {
      job.endDelivery(Ending.CANCELLED);
    }
    open.finish(job, JobState.CANCELLED, CANCELLED);
    return true;
  }

  public static boolean retry(OpenQueue open, Job found) {
    if (!found.state.isFinished()) {
      return false;
    }
    Job job = open.queue.lift(found);
    job.failures = 0;
    job.stalls = 0;
    job.started = false;
    job.finishedAtMillis = Job.UNSET;
    job.result = null;
    job.progress = null;
    if (job.pendingChildren > 0) {
      job.state = JobState.WAITING_CHILDREN;
      open.queue.file(job);
    } else {
      open.enqueue(job, job.dueAtMillis);
    }
    open.emitState(job);
    Adding.reclaim(open, job);
    open.jobs.flows.report(open, job, Child.Status.PENDING);
    open.jobs.flows.audit(open, job);
    return true;
  }

  public static boolean promote(OpenQueue open, Job found) {
    if (found.state != JobState.DELAYED) {
      return false;
    }
    Job job = open.queue.lift(found);
    open.enqueue(job, Job.UNSET);
    open.emitState(job);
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
    while (changed < limit
        && open.queue.count(state) > 0
        && change.test(open, open.queue.at(state, 0))) {
      changed++;
    }
    return changed;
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
    open.queue.set(Register.PAUSED_UNTIL, untilMillis);
  }

  public static void resume(OpenQueue open) {
    if (open.queue.isPaused()) {
      open.queue.set(Register.PAUSED_UNTIL, Job.UNSET);
      open.emit(EventType.RESUMED, Bytes.EMPTY, null);
    }
  }

  /** Each limit may be {@link #INHERITED}. */
  public static void limitGroup(
      OpenQueue open, byte[] key, long concurrency, long rateLimit, long ratePeriodMillis) {
    JobGroup group = open.queue.store.groups.lift(key);
    group.concurrency = concurrency;
    group.rateLimit = rateLimit;
    group.ratePeriodMillis = ratePeriodMillis;
    open.queue.recordGroup(group);
    open.queue.store.groups.settle();
  }
}
