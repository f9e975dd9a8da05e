package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * Finds the job that has waited longest, for a queue with a {@link QueueSetting#MAX_WAITING_AGE}.
 * It is not stored, and has nothing for each job.
 *
 * <p>Places are given out as time passes, so the store's own order shows the oldest job of each
 * <em>lane</em>: the ungrouped jobs of one priority, or all grouped jobs. This keeps a time for
 * each lane, before which none of its jobs joined the line. A job that leaves does not move that
 * time. It is corrected when it comes due, so a queue that keeps up pays almost nothing.
 */
final class WaitingAges {
  private static final long GROUPED = Long.MAX_VALUE;
  private static final long SURVEYED = Long.MAX_VALUE;
  private static final int LANES_PER_STEP = 16;
  private static final int SPARE_LANES = 1024;

  /** With its share of both trees. */
  private static final int LANE_BYTES = Heap.objectBytes(32 + 2 * 22);

  private static final int FIXED_BYTES = Heap.objectBytes(400);

  private record Lane(long number, long sinceMillis) {}

  private final RankedTree<Lane> byNumber;
  private final RankedTree<Lane> byTime;

  /** The lanes from this priority on may have jobs from before this index was made. */
  private long surveyFrom = -JobOptions.MAX_PRIORITY;

  /** The grouped jobs before this place are all {@linkplain #isExempt exempt}. */
  private long groupedFrom;

  WaitingAges(JobStore store) {
    byNumber = new RankedTree<>(Comparator.comparingLong(Lane::number));
    byTime = new RankedTree<>(Comparator.comparingLong(Lane::number));
    if (!store.grouped().isEmpty()) {
      lower(GROUPED, 0);
    }
  }

  /** Forks the original. */
  WaitingAges(WaitingAges original) {
    byNumber = original.byNumber.fork();
    byTime = original.byTime.fork();
    surveyFrom = original.surveyFrom;
    groupedFrom = original.groupedFrom;
  }

  /** A group waits for its job that has started, whose retries would otherwise fail unseen. */
  static boolean isExempt(Job job) {
    return job.started && job.options.group != null;
  }

  long heapBytes() {
    return FIXED_BYTES + (long) byNumber.size() * LANE_BYTES;
  }

  /** Notes a job that is waiting. */
  void add(Job job) {
    if (!isExempt(job)) {
      lower(job.options.group == null ? job.options.priority : GROUPED, job.joinedAtMillis());
    }
  }

  boolean isSurveying() {
    return surveyFrom != SURVEYED;
  }

  /** Whether most lanes have emptied, so that it pays to begin a new index. */
  boolean isMostlyStale(JobStore store) {
    return byNumber.size() > 2L * store.count(JobState.WAITING) + SPARE_LANES;
  }

  /** No job that it knows joined the line before this. Without any, it is never. */
  long earliestMillis() {
    return byTime.isEmpty() ? TimerQueue.NEVER : byTime.firstOrder();
  }

  /** Takes in a few more of the priorities that were in use before. It does not read the disk. */
  void survey(JobStore store) {
    JobIndex line = store.index(JobState.WAITING);
    for (int done = 0; done < LANES_PER_STEP && isSurveying(); done++) {
      int rank = line.countBelow(surveyFrom, Long.MIN_VALUE);
      if (rank == line.size()) {
        surveyFrom = SURVEYED;
      } else {
        long priority = line.sortKey(rank);
        // This is when the job was added, and it joined the line no sooner.
        lower(priority, line.timeMillis(WaitingLine.oldestRank(line, priority)));
        surveyFrom = priority + 1;
      }
    }
  }

  /**
   * The job that joined the line at {@link #earliestMillis}. If there is none, it takes one step
   * towards correcting that time, and returns null.
   */
  @Nullable Job earliest(JobStore store) {
    Lane lane = requireNonNull(byTime.first());
    Job job = oldestIn(store, lane.number);
    if (job != null && isExempt(job)) {
      groupedFrom = job.place + 1;
      return null;
    }
    if (job != null && job.joinedAtMillis() <= lane.sinceMillis) {
      return job;
    }
    remove(lane);
    if (job != null) {
      add(job);
    }
    return null;
  }

  private @Nullable Job oldestIn(JobStore store, long lane) {
    JobIndex index = lane == GROUPED ? store.grouped() : store.index(JobState.WAITING);
    int rank =
        lane == GROUPED ? index.countBelow(0, groupedFrom) : WaitingLine.oldestRank(index, lane);
    return rank < 0 || rank == index.size() ? null : index.job(rank, store.cold);
  }

  private void lower(long number, long sinceMillis) {
    int rank = byNumber.countBelow(number);
    Lane known = rank < byNumber.size() ? byNumber.get(rank) : null;
    if (known != null && known.number == number) {
      if (known.sinceMillis <= sinceMillis) {
        return;
      }
      remove(known);
    }
    Lane lane = new Lane(number, sinceMillis);
    byNumber.add(number, lane);
    byTime.add(sinceMillis, lane);
  }

  private void remove(Lane lane) {
    byNumber.removePresent(lane.number, lane);
    byTime.removePresent(lane.sinceMillis, lane);
  }
}
