package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * Moves a store's jobs to disk and back. Neither changes anything that a command can see.
 *
 * <p>Jobs spill from the end of an index, since those are needed last. A job thaws when it is about
 * to change or go. Once half a run has gone, the rest thaws too, and may spill again in a full run.
 * So at least half of each block is in use, and on average a job is written again at most once.
 */
final class JobSpiller {
  private static final int MAX_RUN_BYTES = 1 << 20;

  /** Moving this many jobs takes about a millisecond. */
  private static final int JOBS_AT_A_TIME = 512;

  /** How much one step may thaw before it has to spill. */
  private static final int MAX_THAWED_BYTES = 4 << 20;

  private JobSpiller() {}

  /** As {@link JobQueue#spill}. It moves only a portion, unless nothing is to be kept. */
  static void spill(JobStore store, BlockStore blocks, long keptBytes) {
    EffectWriter scratch = new EffectWriter();
    int moved = 0;
    while (store.spillableBytes() > keptBytes && (keptBytes == 0 || moved < JOBS_AT_A_TIME)) {
      moved += spillRun(store, blocks, scratch);
    }
  }

  /**
   * Bounds the heap of a step that changes many cold jobs. The caller may hold only active jobs, as
   * any other may move.
   *
   * @param spillableBytes what the store could spill when the step began
   */
  static void spillThawed(JobStore store, long spillableBytes) {
    ColdJobs cold = store.cold;
    if (cold != null && store.spillableBytes() > spillableBytes + MAX_THAWED_BYTES) {
      spill(store, cold.store, spillableBytes + MAX_THAWED_BYTES / 2);
    }
  }

  /** Makes a job hot that was read from disk. Its group may be left in an update. */
  static void thaw(JobStore store, Job job) {
    ColdJobs cold = store.cold;
    long locator = job.locator;
    // It may have thawed with its run since it was read.
    if (cold != null && cold.remove(job)) {
      enterHeap(store, cold, job);
      thawRestIfSparse(store, cold, locator);
      store.cold = cold.isEmpty() ? null : cold;
    }
    job.locator = Job.UNSET;
  }

  private static int spillRun(JobStore store, BlockStore blocks, EffectWriter scratch) {
    JobIndex largest = store.indexes[0];
    for (JobIndex index : store.indexes) {
      largest = index.spillableBytes > largest.spillableBytes ? index : largest;
    }
    List<Job> jobs = lastJobsOf(largest);
    ColdJobs cold = store.cold == null ? new ColdJobs(blocks, store.seed) : store.cold;
    long locator = cold.add(jobs, scratch);
    store.cold = cold;
    for (Job job : jobs) {
      store.removeHot(job);
      largest.addCold(job, locator++);
      if (job.isInGroupLine()) {
        store.groups.spill(job);
      }
    }
    store.groups.commitUpdate();
    return jobs.size();
  }

  private static List<Job> lastJobsOf(JobIndex index) {
    List<Job> jobs = new ArrayList<>(JobRun.MAX_JOBS);
    long[] bytes = new long[1];
    index.hot.visitReversed(
        0,
        index.hot.size(),
        (order, stored) -> {
          Job job = Job.of(stored);
          if (job.canSpill()) {
            bytes[0] += job.heapBytes();
            if (bytes[0] > MAX_RUN_BYTES && !jobs.isEmpty()) {
              return false;
            }
            jobs.add(job);
          }
          return jobs.size() < JobRun.MAX_JOBS;
        });
    Collections.reverse(jobs);
    return jobs;
  }

  private static void thawRestIfSparse(JobStore store, ColdJobs cold, long locator) {
    List<Job> rest;
    try {
      rest = cold.restIfSparse(locator);
    } catch (DamagedBlockException ignored) {
      // A change is under way, and must not fail for jobs that it does not need.
      return;
    }
    for (Job job : rest) {
      cold.remove(job);
      enterHeap(store, cold, job);
      job.locator = Job.UNSET;
    }
  }

  private static void enterHeap(JobStore store, ColdJobs cold, Job job) {
    store.indexOf(job).removeCold(job, cold);
    store.addHot(job);
    if (job.isInGroupLine()) {
      store.groups.thaw(job);
    }
  }
}
