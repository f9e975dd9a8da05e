package dev.millrace.broker.internal.jobs;

import java.util.Arrays;

/** Halts a group when one of its jobs fails for good, and releases it when that job is seen to. */
public final class GroupHalts {
  private GroupHalts() {}

  /** Follows a job's failure. No job may be in an update. */
  static void onFailure(OpenQueue open, Job job) {
    byte[] group = job.options.group;
    if (group != null && open.queue.get(QueueSetting.HALT_GROUPS) == 1) {
      open.queue.putHalt(new GroupHalt(job.key(), open.nowMillis, group, job.place));
    }
  }

  static boolean isHalting(JobQueue queue, byte[] id) {
    return queue.halts.size() > 0 && queue.halts.get(id) != null;
  }

  /** Ends the halt of the job with this id, and says whether there was one. */
  public static boolean release(OpenQueue open, byte[] id) {
    boolean halting = isHalting(open.queue, id);
    if (halting) {
      open.queue.dropHalt(id);
    }
    return halting;
  }

  /**
   * Whether a job that runs again after a halt goes before the rest of its group. The parent of a
   * flow cannot while it lacks children, as they may be in the same group.
   */
  static boolean mayGoFirst(Job job) {
    return job.pendingChildren == 0 || job.options.step > 0;
  }

  /** Gives a replacement the turn of the job with its id, if that has halted the same group. */
  static void handOver(OpenQueue open, byte[] id) {
    GroupHalt halt = open.queue.halts.get(id);
    if (halt == null) {
      return;
    }
    open.queue.dropHalt(id);
    Job found = open.queue.require(id);
    if (Arrays.equals(found.options.group, halt.group) && mayGoFirst(found)) {
      Job job = open.queue.beginUpdate(found);
      job.place = halt.place;
      job.started = true;
      open.queue.commitUpdate(job);
    }
  }
}
