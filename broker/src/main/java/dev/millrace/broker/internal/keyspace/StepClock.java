package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.timer.Downtime;
import dev.millrace.broker.time.Clock;

/**
 * The wall time as one command, transaction or script sees it. The clock is read at most once, and
 * only on demand, so no key expires halfway through and most commands never read it.
 */
public final class StepClock {
  private static final long UNREAD = Long.MIN_VALUE;

  private final Clock clock;
  private final int slackMillis;
  private final Downtime downtime = new Downtime();
  private long nowMillis = UNREAD;
  private boolean deadlinesSuspended;

  StepClock(Clock clock) {
    this.clock = clock;
    this.slackMillis = clock.slackMillis();
  }

  public long nowMillis() {
    if (nowMillis == UNREAD) {
      nowMillis = clock.wallMillis();
    }
    return nowMillis;
  }

  /** Whether a stored deadline is due. */
  public boolean hasPassed(long deadlineMillis) {
    return deadlineMillis <= passedMillis();
  }

  /** The latest deadline that is due. */
  public long passedMillis() {
    return deadlinesSuspended ? Long.MIN_VALUE : nowMillis() - slackMillis;
  }

  /** Whether a deadline that a command gives is over before it is set. */
  public boolean isInThePast(long deadlineMillis) {
    return !deadlinesSuspended && deadlineMillis <= nowMillis();
  }

  /** While this is set, no deadline is over, because another server's clock decides. */
  public void suspendDeadlines(boolean suspended) {
    deadlinesSuspended = suspended;
  }

  public Downtime downtime() {
    return downtime;
  }

  /** Lets time move on, between two commands. */
  public void advance() {
    nowMillis = UNREAD;
  }
}
