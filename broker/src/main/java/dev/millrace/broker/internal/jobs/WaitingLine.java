package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.Nullable;

/** Picks jobs out of those that wait, with and without a group. Picking never reads the disk. */
final class WaitingLine {
  private static final int PRIORITIES_COMPARED = 64;

  /** Where a job stands. It holds until the store changes. */
  record Position(JobIndex index, int rank) {
    long createdAtMillis() {
      return index.timeMillis(rank);
    }
  }

  private WaitingLine() {}

  static boolean hasNext(JobStore store) {
    return !store.index(JobState.WAITING).isEmpty() || store.groups.firstReady() != null;
  }

  /** The first job without a group, or that of the first ready group, whichever has its turn. */
  static @Nullable Job next(JobStore store, long ungroupedTurn) {
    JobGroup group = groupWithTurn(store, ungroupedTurn);
    if (group == null) {
      return hasNext(store) ? store.index(JobState.WAITING).job(0, store.cold) : null;
    }
    Object hotHead = group.hotHead();
    return hotHead != null && group.coldCount == 0
        ? Job.of(hotHead)
        : store.grouped().job(headOf(store, group).rank, store.cold);
  }

  /** Where the {@link #next} job stands. */
  static @Nullable Position nextPosition(JobStore store, long ungroupedTurn) {
    JobGroup group = groupWithTurn(store, ungroupedTurn);
    if (group == null) {
      return hasNext(store) ? new Position(store.index(JobState.WAITING), 0) : null;
    }
    return headOf(store, group);
  }

  /**
   * The rank of a priority's oldest job, or -1 if it has none. Places count up from zero, or down
   * for LIFO jobs, so that job is one of the two nearest to place zero.
   */
  static int oldestRank(JobIndex line, long priority) {
    int zero = line.countBelow(priority, 0);
    int oldest = -1;
    for (int rank = Math.max(0, zero - 1); rank <= zero && rank < line.size(); rank++) {
      if (line.sortKey(rank) == priority
          && (oldest < 0 || line.place(rank) < -line.place(oldest))) {
        oldest = rank;
      }
    }
    return oldest;
  }

  /** The job that has waited longest. */
  static @Nullable Position longestWaiting(JobStore store) {
    JobIndex line = store.index(JobState.WAITING);
    Position oldest = store.grouped().isEmpty() ? null : new Position(store.grouped(), 0);
    long oldestPlace = oldest == null ? Long.MAX_VALUE : store.grouped().place(0);
    int start = 0;
    for (int seen = 0; seen < PRIORITIES_COMPARED && start < line.size(); seen++) {
      long priority = line.sortKey(start);
      int rank = oldestRank(line, priority);
      long place = Math.abs(line.place(rank));
      if (place < oldestPlace) {
        oldest = new Position(line, rank);
        oldestPlace = place;
      }
      start = line.countBelow(priority + 1, Long.MIN_VALUE);
    }
    return oldest;
  }

  private static @Nullable JobGroup groupWithTurn(JobStore store, long ungroupedTurn) {
    JobGroup group = store.groups.firstReady();
    JobIndex line = store.index(JobState.WAITING);
    if (group == null || line.isEmpty()) {
      return group;
    }
    long priority = line.sortKey(0);
    boolean ungroupedIsFirst =
        priority == group.readyPriority
            ? Math.max(ungroupedTurn, line.place(0)) < group.readyPlace
            : priority < group.readyPriority;
    return ungroupedIsFirst ? null : group;
  }

  private static Position headOf(JobStore store, JobGroup group) {
    JobIndex grouped = store.grouped();
    return new Position(grouped, grouped.countBelow(0, store.groups.headPlace(group)));
  }
}
