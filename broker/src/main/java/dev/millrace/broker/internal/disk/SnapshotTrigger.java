package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.broker.internal.journal.JournalStatus;

/**
 * The rule for when a snapshot starts by itself, on a single broker and on a replica alike. One is
 * due when the log has outgrown the last snapshot, when the disk needs the space that it would
 * free, or when the last attempt failed. Attempts after a failure are spaced out.
 *
 * <p>One thread at a time calls {@link #nanosUntilDue} and {@link #attemptEnded}. Any thread may
 * call the other methods.
 */
public final class SnapshotTrigger {
  /** What {@link #nanosUntilDue} returns while nothing calls for a snapshot. */
  public static final long NOT_DUE = Long.MAX_VALUE;

  private static final long MIN_SHRINKAGE_BYTES = 16 << 20;

  private final Backoff retry = new Backoff(1000, 60_000);
  private volatile long minimumBytes = 64 << 20;
  private volatile int growthPercent = 100;
  private volatile boolean lastFailed;

  /** As {@link dev.millrace.broker.internal.journal.Journal#snapshotThreshold}. */
  public void threshold(long minimumBytes, int growthPercent) {
    this.minimumBytes = minimumBytes;
    this.growthPercent = growthPercent;
  }

  /** Whether the log's growth starts snapshots at all. */
  public boolean isAutomatic() {
    return growthPercent > 0;
  }

  /** Whether the records since the last snapshot have passed the threshold. */
  public boolean hasOutgrown(long logBytes, long snapshotBytes) {
    return logBytes > minimumBytes
        && isAutomatic()
        && logBytes * 100.0 > (double) snapshotBytes * growthPercent;
  }

  /**
   * Whether the log has outgrown the last snapshot, blocks that it names are no longer used, or
   * most of what it holds has moved to blocks.
   */
  public boolean isWorthTaking(long logBytes, long snapshotBytes, DiskAccount account) {
    DiskAccount.Holder holder = account.holder;
    return hasOutgrown(logBytes, snapshotBytes)
        || (isAutomatic()
            && (holder.hasUnusedBlocks()
                || (snapshotBytes > 2 * holder.dataBytes() + MIN_SHRINKAGE_BYTES
                    && holder.blocks().fileBytes() > 0)));
  }

  /** Returns 0 if a snapshot should start now, the wait before a retry, or {@link #NOT_DUE}. */
  public long nanosUntilDue(DiskAccount account) {
    if (lastFailed) {
      return account.wantsEarlyRetry() ? 0 : retry.remainingNanos();
    }
    JournalStatus status = account.holder.status();
    return isWorthTaking(status.logBytes(), status.snapshotBytes(), account)
            || account.wantsSnapshot()
        ? 0
        : NOT_DUE;
  }

  /** Notes the outcome of an attempt, whether this rule or a command started it. */
  public void attemptEnded(boolean succeeded) {
    lastFailed = !succeeded;
    if (succeeded) {
      retry.reset();
    } else {
      retry.failed();
    }
  }

  public boolean lastFailed() {
    return lastFailed;
  }
}
