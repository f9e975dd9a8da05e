package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.timer.Downtime;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Renews and ends the leases of active jobs, when the holder asks or when their time runs out. */
public final class Leases {
  /** Asks {@link #fail} to pause as the job's own backoff says. */
  public static final long OWN_BACKOFF = -1;

  /** Asks {@link #fail} to allow no further attempt. */
  public static final long FATAL = -2;

  private static final byte[] TIMED_OUT = Bytes.of("timed out");
  private static final byte[] STALLED = Bytes.of("stalled too often");

  private Leases() {}

  /** The job, if this token holds it. */
  public static @Nullable Job held(JobQueue queue, byte[] id, long token) {
    // Jobs mostly end in the order of their leases, which saves a search.
    Job job =
        queue.store.index(JobState.ACTIVE).hot.first() instanceof Job first
                && Arrays.equals(first.key(), id)
            ? first
            : queue.find(id);
    return job != null && job.state == JobState.ACTIVE && job.token == token ? job : null;
  }

  /**
   * The verdict on a token that does not hold its job.
   *
   * @param intended how the command would end the delivery, if at all; if it has ended so, the
   *     command is a resend and succeeds
   */
  public static Verdict verdictOnLost(
      JobQueue queue, byte[] id, long token, @Nullable Ending intended) {
    Job job = queue.find(id);
    Tombstone tombstone =
        job == null ? queue.store.tombstones.find(id) : Tombstone.of(job, Job.UNSET);
    if (tombstone == null || !tombstone.isEndedToken(token)) {
      return Verdict.STALE;
    }
    return switch (tombstone.ending()) {
      case CANCELLED -> Verdict.CANCELLED;
      case TIMED_OUT -> Verdict.TIMEOUT;
      default -> tombstone.ending() == intended ? Verdict.OK : Verdict.STALE;
    };
  }

  /**
   * When an active job's lease ends, which is at least one whole lease after the broker's start.
   */
  public static long endMillis(JobQueue queue, Job active) {
    return endMillis(queue, active.leaseUntilMillis, active.leaseMillis);
  }

  private static long endMillis(JobQueue queue, long storedMillis, long leaseMillis) {
    return Math.max(storedMillis, queue.get(QueueVariable.RESUMED_AT) + leaseMillis);
  }

  public static void complete(OpenQueue open, Job held, byte @Nullable [] result) {
    open.finish(end(open, held, Ending.DONE), JobState.COMPLETED, result);
  }

  /** Uses up an attempt. The pause may also be {@link #OWN_BACKOFF} or {@link #FATAL}. */
  public static void fail(
      OpenQueue open, Job held, byte[] reason, byte @Nullable [] trace, long pauseMillis) {
    Job noted = noteAttempt(open, held, Ending.FAILED, reason, trace);
    useAttempt(open, end(open, noted, Ending.FAILED), reason, pauseMillis);
  }

  public static void snooze(OpenQueue open, Job held, long pauseMillis) {
    Job job = end(open, held, Ending.SNOOZED);
    open.putBack(job, open.nowMillis + pauseMillis);
    open.emitState(job);
  }

  public static Job lease(OpenQueue open, Job held, long leaseMillis) {
    Job job = open.queue.beginUpdate(held);
    job.leaseMillis = leaseMillis;
    job.leaseUntilMillis = open.nowMillis + leaseMillis;
    open.queue.commitUpdate(job);
    return job;
  }

  public static void progress(OpenQueue open, Job held, byte[] value) {
    Job job = open.queue.beginUpdate(held);
    job.progress = value;
    open.queue.commitUpdate(job);
    open.emit(EventType.PROGRESS, job.key(), value);
  }

  public static void log(OpenQueue open, Job held, List<byte[]> lines) {
    lines.forEach(line -> open.queue.appendLogLine(held.key(), line));
  }

  /** Deals with an active job whose lease or timeout is due. */
  static void expire(OpenQueue open, Job active) {
    if (excuseDowntime(open, active)) {
      return;
    }
    long leaseUntilMillis = endMillis(open.queue, active);
    if (active.timeoutAtMillis() <= active.leaseUntilMillis) {
      open.emit(EventType.TIMED_OUT, active.key(), null);
      Job noted = noteAttempt(open, active, Ending.TIMED_OUT, null, null);
      useAttempt(open, revoke(open, noted, Ending.TIMED_OUT), TIMED_OUT, OWN_BACKOFF);
    } else if (leaseUntilMillis > active.leaseUntilMillis) {
      Job job = open.queue.beginUpdate(active);
      job.leaseUntilMillis = leaseUntilMillis;
      open.queue.commitUpdate(job);
    } else {
      stall(open, end(open, noteAttempt(open, active, Ending.STALLED, null, null), Ending.STALLED));
    }
  }

  /**
   * Ends a delivery that its holder has not ended, and leaves a {@link RevokedLease}. Returns the
   * job in an update.
   */
  static Job revoke(OpenQueue open, Job active, Ending how) {
    // It is kept even if it seems over, since downtime that has yet to be noticed may extend it.
    open.queue.putRevokedLease(RevokedLease.of(active, endMillis(open.queue, active)));
    return end(open, active, how);
  }

  /** Frees the slot of a revoked lease, now that its handler has ended. */
  public static void letGo(OpenQueue open, byte[] id, long token) {
    RevokedLease revoked = open.queue.store.revokedLeases.get(RevokedLease.keyOf(token));
    if (revoked != null && Arrays.equals(revoked.jobId, id)) {
      open.queue.dropRevokedLease(revoked.key());
    }
  }

  /** Drops a revoked lease that is due, unless downtime extends it. */
  static void expire(OpenQueue open, RevokedLease revoked) {
    long untilMillis = endMillis(open.queue, revoked.dueAtMillis, revoked.leaseMillis);
    Downtime downtime = open.jobs.stepClock.downtime();
    untilMillis +=
        downtime.millisSince(
            Math.max(untilMillis - revoked.leaseMillis, revoked.excusedUntilMillis));
    if (untilMillis > revoked.dueAtMillis) {
      open.queue.putRevokedLease(revoked.until(untilMillis, downtime.endMillis()));
    } else {
      open.queue.dropRevokedLease(revoked.key());
    }
  }

  private static Job noteAttempt(
      OpenQueue open, Job active, Ending how, byte @Nullable [] reason, byte @Nullable [] trace) {
    return open.queue.appendAttempt(
        active.key(), Attempt.of(active, open.nowMillis, how, reason, trace).pack());
  }

  private static void stall(OpenQueue open, Job job) {
    open.emit(EventType.STALLED, job.key(), null);
    if (++job.stalls > open.queue.get(QueueSetting.MAX_STALLS)) {
      open.finish(job, JobState.FAILED, STALLED);
    } else {
      open.putBack(job, Job.UNSET);
      open.emitState(job);
    }
  }

  /** Moves the lease and the timeout on by any downtime not yet allowed for, and says if it did. */
  private static boolean excuseDowntime(OpenQueue open, Job active) {
    Downtime downtime = open.jobs.stepClock.downtime();
    long leaseUntilMillis = endMillis(open.queue, active);
    long leasedAtMillis = leaseUntilMillis - active.leaseMillis;
    long ofLease = downtime.millisSince(Math.max(leasedAtMillis, active.excusedUntilMillis));
    long ofRun = downtime.millisSince(Math.max(active.startedAtMillis, active.excusedUntilMillis));
    if (ofLease == 0 && ofRun == 0) {
      return false;
    }
    Job job = open.queue.beginUpdate(active);
    job.leaseUntilMillis = leaseUntilMillis + ofLease;
    job.excusedMillis += ofRun;
    job.excusedUntilMillis = downtime.endMillis();
    open.queue.commitUpdate(job);
    return true;
  }

  private static void useAttempt(OpenQueue open, Job job, byte[] reason, long pauseMillis) {
    if (++job.failures >= job.options.attempts || pauseMillis == FATAL) {
      open.finish(job, JobState.FAILED, reason);
      return;
    }
    job.error = reason;
    long pause =
        pauseMillis == OWN_BACKOFF
            ? job.options.pauseMillis(job.failures, open.jobs.random)
            : pauseMillis;
    open.enqueue(job, open.nowMillis + pause);
    open.emit(EventType.RETRYING, job.key(), reason);
  }

  static Job end(OpenQueue open, Job held, Ending how) {
    Job job = open.queue.beginUpdate(held);
    job.endDelivery(how);
    return job;
  }
}
