package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.Nullable;

/** A change by hand to a job's priority, time or payload. What is null stays as it is. */
public final class JobUpdate {
  public @Nullable Integer priority;
  public @Nullable Long dueAtMillis;
  public byte @Nullable [] payload;

  /** Says whether the job's state allowed it. */
  public boolean apply(OpenQueue open, Job found) {
    JobState state = found.state;
    if (state == JobState.ACTIVE
        || state == JobState.COMPLETED
        || (state.isFinished() && dueAtMillis != null)) {
      return false;
    }
    Job job = found;
    if (priority != null || payload != null) {
      // Options are shared with snapshots, so the new ones are read afresh.
      NewJob changed =
          new NewJob(payload == null ? job.payload() : payload, Job.of(job.packed).options);
      changed.options.priority = priority == null ? job.options.priority : priority;
      job =
          open.queue.repack(
              Job.pack(open.jobs.scratch, job.key(), job.place, changed, job.createdAtMillis));
    }
    if (dueAtMillis != null) {
      reschedule(open, open.queue.beginUpdate(job), dueAtMillis);
    }
    return true;
  }

  private static void reschedule(OpenQueue open, Job job, long dueAtMillis) {
    JobState before = job.state;
    if (before == JobState.WAITING_CHILDREN) {
      job.dueAtMillis = dueAtMillis > open.nowMillis ? dueAtMillis : Job.UNSET;
      open.queue.commitUpdate(job);
    } else if (before == JobState.WAITING) {
      open.putBack(job, dueAtMillis);
    } else {
      open.enqueue(job, dueAtMillis);
    }
    if (job.state != before) {
      open.emitState(job);
    }
  }
}
