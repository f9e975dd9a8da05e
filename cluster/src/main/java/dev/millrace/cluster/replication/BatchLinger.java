package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * Delays the next entry briefly after a commit, so that the clients that were just answered can
 * send again. Their commands then share an entry with those that were already waiting. That pays,
 * because an entry costs far more than its bytes do. A lone client is never delayed. Its owner's
 * lock guards it.
 */
final class BatchLinger {
  /** The wait is this part of the time that the commit took. */
  private static final double SHARE = 0.3;

  private static final long MAX_NANOS = MILLISECONDS.toNanos(10);

  private final AtomicInteger batches = new AtomicInteger();
  private boolean wasShared;
  private long sentNanos = System.nanoTime();
  private long endNanos = sentNanos;

  /** Notes a batch of commands in the open entry. Any thread may call, without the lock. */
  void noteBatch() {
    batches.incrementAndGet();
  }

  void noteSent(long nowNanos) {
    wasShared = batches.getAndSet(0) > 1;
    sentNanos = nowNanos;
  }

  void noteCommit(long nowNanos, boolean othersWait) {
    long shareNanos = (long) (SHARE * (nowNanos - sentNanos));
    endNanos = nowNanos + (wasShared || othersWait ? Math.min(shareNanos, MAX_NANOS) : 0);
  }

  /** The time since an entry was sent, or since the wait after its commit. */
  long silenceNanos(long nowNanos) {
    return Math.min(nowNanos - sentNanos, nowNanos - endNanos);
  }

  /** The time left to wait, which is zero or less once the wait is over. */
  long remainingNanos(long nowNanos) {
    return endNanos - nowNanos;
  }
}
