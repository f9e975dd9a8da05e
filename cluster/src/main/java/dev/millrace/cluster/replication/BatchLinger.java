package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * A short wait after a commit, in which the clients that it has answered can send again. They then
 * share the next entry with those that were waiting, rather than take turns with them, and an entry
 * costs far more than its bytes do. A lone client never waits. Its owner locks.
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

  /** Not positive once the wait is over. */
  long remainingNanos(long nowNanos) {
    return endNanos - nowNanos;
  }
}
