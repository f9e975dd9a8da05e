package dev.millrace.broker.internal.jobs.schedule;

import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.ArrayList;
import java.util.List;

/**
 * When a queue's schedules next need attention: for a tick, or for a review of the next ticks that
 * another JVM or another clock has worked out. Nothing here is stored.
 */
public final class ScheduleTimer {
  private static final long AT_ONCE = 0;
  private static final long NO_REVIEW = -1;
  private static final int REVIEWS_PER_STEP = 4;
  private static final long RETRY_MILLIS = 1000;

  private long reviewCursor = NO_REVIEW;

  /** No tick is tried before this time, because one has found no room. */
  private long retryAtMillis;

  public ScheduleTimer() {}

  /** Forks the original. */
  public ScheduleTimer(ScheduleTimer original) {
    reviewCursor = original.reviewCursor;
    retryAtMillis = original.retryAtMillis;
  }

  public long dueAtMillis(DeadlineIndex<Schedule> schedules) {
    if (schedules.size() == 0) {
      return TimerQueue.NEVER;
    }
    return reviewCursor == NO_REVIEW ? tickAtMillis(schedules) : AT_ONCE;
  }

  public long tickAtMillis(DeadlineIndex<Schedule> schedules) {
    return Math.max(schedules.dueAtMillis(), retryAtMillis);
  }

  public void postponeTicks(long nowMillis) {
    retryAtMillis = nowMillis + RETRY_MILLIS;
  }

  public void beginReview() {
    reviewCursor = 0;
    retryAtMillis = 0;
  }

  /** The next few schedules of the review, if one is under way. */
  public List<Schedule> nextToReview(DeadlineIndex<Schedule> schedules) {
    List<Schedule> some = new ArrayList<>();
    if (reviewCursor != NO_REVIEW) {
      long cursor = schedules.scan(reviewCursor, REVIEWS_PER_STEP, some::add);
      reviewCursor = cursor == 0 ? NO_REVIEW : cursor;
    }
    return some;
  }
}
