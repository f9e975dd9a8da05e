package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.collection.RowTree;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * The jobs of one state, in order of their <em>sort key</em> and then of their place. The sort key
 * is a priority, a time or an event's id, as the state requires.
 *
 * <p>The hot jobs are in one tree. The cold ones are in another, as rows that hold just what is
 * often asked for. Ranks count through both, and only {@link #job} and {@link #forEach} read the
 * disk.
 */
final class JobIndex {
  static final Comparator<Object> BY_PLACE =
      (first, second) ->
          first == second ? 0 : Long.compare(Job.placeOf(first), Job.placeOf(second));

  private static final int PLACE_BITS = 42;
  private static final long MAX_PLACE = (1L << (PLACE_BITS - 1)) - 1;

  // The columns of a cold job's row.
  private static final int SORT_KEY = 0;
  private static final int PLACE = 1;
  private static final int TIME = 2;
  private static final int LOCATOR = 3;

  /** Packed jobs and {@link Job}s. */
  final RankedTree<Object> hot;

  /** Null while no job is cold. */
  @Nullable RowTree cold;

  /** The heap of those hot jobs that could move to disk. */
  long spillableBytes;

  /** Whether sort keys are priorities. They tie so often that hot orders include the place. */
  private final boolean isLine;

  /** The hot jobs before the rank that was last located. Paging asks for its neighbour next. */
  private int lastHotCount;

  JobIndex(JobState state) {
    isLine = state == JobState.WAITING || state == JobState.WAITING_CHILDREN;
    hot = new RankedTree<>(BY_PLACE);
  }

  /** Forks the original. */
  JobIndex(JobIndex original) {
    isLine = original.isLine;
    hot = original.hot.fork();
    cold = original.cold == null ? null : original.cold.fork();
    spillableBytes = original.spillableBytes;
  }

  /**
   * A number that sorts by priority and then by place. Places too great for its bits give equal
   * numbers, and {@link #BY_PLACE} then orders them.
   */
  static long lineOrder(long priority, long place) {
    return (priority << PLACE_BITS) + Math.max(-MAX_PLACE, Math.min(place, MAX_PLACE));
  }

  private static long sortKeyOf(Job job) {
    return switch (job.state) {
      case WAITING -> job.options.group == null ? job.options.priority : 0;
      case DELAYED -> job.dueAtMillis;
      case ACTIVE -> Math.min(job.leaseUntilMillis, job.timeoutAtMillis());
      case WAITING_CHILDREN -> 0;
      case COMPLETED, FAILED, CANCELLED -> job.finishEventId;
    };
  }

  /** The one time of a job that stays in the heap, for timers and statistics. */
  private static long timeOf(Job job) {
    return job.state == JobState.WAITING ? job.createdAtMillis : job.finishedAtMillis;
  }

  int size() {
    return hot.size() + (cold == null ? 0 : cold.size());
  }

  boolean isEmpty() {
    return hot.isEmpty() && cold == null;
  }

  long coldHeapBytes() {
    return cold == null ? 0 : cold.heapBytes();
  }

  void add(Job job) {
    hot.add(orderOf(sortKeyOf(job), job.place), job.stored());
  }

  void remove(Job job) {
    hot.removePresent(orderOf(sortKeyOf(job), job.place), job.stored());
  }

  void addCold(Job job, long locator) {
    coldRows().add(sortKeyOf(job), job.place, timeOf(job), locator);
  }

  /** Removes a cold job's row. If the job was taken from the front, others are read ahead. */
  void removeCold(Job job, ColdJobs jobs) {
    RowTree rows = requireNonNull(cold);
    int rank = rows.remove(sortKeyOf(job), job.place);
    int ahead = rank + jobs.aheadCount();
    if (rows.size() == 0) {
      cold = null;
    } else if ((rank == 0 || jobs.reader.isInSequence()) && ahead + 1 < rows.size()) {
      jobs.readAhead(rows.get(ahead, LOCATOR), rows.get(ahead + 1, LOCATOR));
    }
  }

  /** The rows of the cold jobs, to which the caller must add. */
  RowTree coldRows() {
    if (cold == null) {
      cold = new RowTree(LOCATOR + 1);
    }
    return cold;
  }

  /** How many jobs come before this sort key and place. */
  int countBelow(long sortKey, long place) {
    long bound = orderOf(sortKey, place);
    return hot.countWhile(
            (order, stored) -> order < bound || (order == bound && Job.placeOf(stored) < place))
        + (cold == null ? 0 : cold.countBelow(sortKey, place));
  }

  Job job(int rank, @Nullable ColdJobs jobs) {
    int at = locate(rank);
    return at >= 0 ? Job.of(hotAt(at)) : requireNonNull(jobs).reader.read(coldAt(~at, LOCATOR));
  }

  long sortKey(int rank) {
    int at = locate(rank);
    if (at < 0) {
      return coldAt(~at, SORT_KEY);
    }
    // Rounding to the nearest undoes lineOrder for places of either sign.
    return isLine ? (hotOrderAt(at) + MAX_PLACE) >> PLACE_BITS : hotOrderAt(at);
  }

  long place(int rank) {
    int at = locate(rank);
    return at >= 0 ? Job.placeOf(hotAt(at)) : coldAt(~at, PLACE);
  }

  /** See {@link #timeOf}. */
  long timeMillis(int rank) {
    int at = locate(rank);
    return at >= 0 ? timeOf(Job.of(hotAt(at))) : coldAt(~at, TIME);
  }

  /**
   * Visits the jobs in order, as they would be stored. It changes nothing.
   *
   * @param reader null to leave out the cold jobs
   */
  void forEach(ColdJobs.@Nullable Reader reader, JobVisitor visitor) {
    int coldCount = reader == null ? 0 : size() - hot.size();
    int hotRank = 0;
    for (int coldRank = 0; coldRank < coldCount; coldRank++) {
      while (hotRank < hot.size() && isHotFirst(hotRank, coldRank)) {
        visitor.accept(hotAt(hotRank++));
      }
      Job job;
      try {
        job = requireNonNull(reader).readDespiteOthers(coldAt(coldRank, LOCATOR));
      } catch (DamagedBlockException e) {
        visitor.unreadable(e);
        continue;
      }
      visitor.accept(job.stored());
    }
    hot.visit(
        hotRank,
        hot.size(),
        (order, stored) -> {
          visitor.accept(stored);
          return true;
        });
  }

  /** A job's rank among the hot ones, or the complement of its rank among the cold ones. */
  private int locate(int rank) {
    if (cold == null) {
      return rank;
    }
    // This finds how many of the jobs before that rank are hot, and first tries the last answer.
    int low = Math.max(0, rank - cold.size());
    int high = Math.min(rank, hot.size());
    for (int probe = 0; low < high; probe++) {
      int guess = probe == 0 ? lastHotCount + 1 : probe == 1 ? lastHotCount - 2 : -1;
      int count = guess >= low && guess < high ? guess : (low + high) >>> 1;
      if (isHotFirst(count, rank - count - 1)) {
        low = count + 1;
      } else {
        high = count;
      }
    }
    lastHotCount = low;
    int coldRank = rank - low;
    boolean isHot = coldRank == cold.size() || (low < hot.size() && isHotFirst(low, coldRank));
    return isHot ? low : ~coldRank;
  }

  private boolean isHotFirst(int hotRank, int coldRank) {
    long place = coldAt(coldRank, PLACE);
    int comparison = Long.compare(hotOrderAt(hotRank), orderOf(coldAt(coldRank, SORT_KEY), place));
    return comparison == 0 ? Job.placeOf(hotAt(hotRank)) < place : comparison < 0;
  }

  private long orderOf(long sortKey, long place) {
    return isLine ? lineOrder(sortKey, place) : sortKey;
  }

  private Object hotAt(int rank) {
    return rank == 0 ? requireNonNull(hot.first()) : hot.get(rank);
  }

  private long hotOrderAt(int rank) {
    return rank == 0 ? hot.firstOrder() : hot.orderAt(rank);
  }

  private long coldAt(int rank, int column) {
    return requireNonNull(cold).get(rank, column);
  }
}
