package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Adds jobs. It generates their ids, and applies the three kinds of deduplication. */
public final class JobAdder {
  private static final byte GENERATED = '@';

  private JobAdder() {}

  /** Whether this id has the form that is kept for generated ones. */
  public static boolean isReservedId(byte[] id) {
    return id.length > 1
        && id[0] == GENERATED
        && IntStream.range(1, id.length).allMatch(i -> id[i] >= '0' && id[i] <= '9');
  }

  /** Whether the queue at this key has made this reserved id, and so will not make it again. */
  public static boolean hasGenerated(JobQueue queue, byte[] key, byte[] id) {
    long number = PartitionRules.countInId(key, Longs.parseOrMin(id, 1, id.length - 1));
    return (number > 0 && number <= queue.get(QueueVariable.LAST_GENERATED_ID))
        || isKnown(queue, id);
  }

  public static AddResult add(OpenQueue open, NewJob request) {
    JobQueue queue = open.queue;
    Job existing = request.id == null ? null : queue.find(request.id);
    if (request.replaces) {
      if (existing != null && existing.state == JobState.ACTIVE) {
        return new AddResult(request.id, AddStatus.ACTIVE);
      }
    } else if (existing != null || hasTombstone(queue, request)) {
      return new AddResult(request.id, AddStatus.EXISTS);
    }
    byte[] dedupKey = request.options.dedupKey;
    DedupClaim claim = dedupKey == null ? null : liveClaim(open, dedupKey);
    if (claim != null && !yieldsToReplacement(claim, existing)) {
      byte[] rivalId = claim.jobId;
      if (request.dedup != NewJob.Dedup.DEBOUNCE) {
        open.emit(EventType.DEDUPLICATED, rivalId, dedupKey);
        boolean throttles = request.dedup == NewJob.Dedup.THROTTLE;
        return new AddResult(rivalId, throttles ? AddStatus.THROTTLED : AddStatus.DEDUPLICATED);
      }
      debounce(open, queue.find(rivalId), claim.key());
      open.spillThawed();
    }
    byte[] id = request.id == null ? generateId(queue, open.key) : request.id;
    QueueDefaults.apply(queue, request.options);
    JobReplacement replacement = request.replaces ? JobReplacement.begin(open, id, request) : null;
    Job job =
        Job.pack(open.jobs.scratch, id, open.newPlace(request.options), request, open.nowMillis);
    if (replacement != null && replacement.hasJob()) {
      queue.replace(job);
    } else {
      queue.add(job);
      open.db.announceJob(open.key, job.packed);
    }
    open.emit(EventType.ADDED, id, request.options.name);
    if (dedupKey != null) {
      boolean throttles = request.dedup == NewJob.Dedup.THROTTLE;
      claim(
          queue,
          dedupKey,
          id,
          throttles ? open.nowMillis + request.throttleMillis : TimerQueue.NEVER);
    }
    if (replacement == null) {
      if (request.replaces) {
        GroupHalts.handOver(open, id);
      }
      return new AddResult(id, AddStatus.ADDED);
    }
    replacement.finish(id);
    open.spillThawed();
    return new AddResult(id, AddStatus.REPLACED);
  }

  /** An id with a serial needs no search, as its {@link ProducerState} has shown that it is new. */
  static boolean hasTombstone(JobQueue queue, NewJob request) {
    return request.id != null && !request.options.hasSerialId && isReserved(queue, request.id);
  }

  /** Whether the id of a job that has gone is still taken. */
  private static boolean isReserved(JobQueue queue, byte[] id) {
    return queue.store.tombstones.find(id) != null || GroupHalts.isHalting(queue, id);
  }

  /**
   * Whether the claim belongs to the job that is being replaced, and so does not stop the add. A
   * throttle's claim does stop it once that job has started.
   */
  private static boolean yieldsToReplacement(DedupClaim claim, @Nullable Job replaced) {
    return replaced != null
        && Arrays.equals(claim.jobId, replaced.key())
        && (claim.dueAtMillis == TimerQueue.NEVER || !replaced.started);
  }

  static boolean isKnown(JobQueue queue, byte[] id) {
    return queue.find(id) != null || isReserved(queue, id);
  }

  /**
   * Frees the deduplication key of a job that has finished or gone. A throttle runs out by time
   * alone.
   */
  static void releaseClaim(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    DedupClaim claim = dedupKey == null ? null : open.queue.claims.get(dedupKey);
    if (claim != null
        && claim.dueAtMillis == TimerQueue.NEVER
        && Arrays.equals(claim.jobId, job.key())) {
      open.queue.remove(open.queue.claims, claim.key());
    }
  }

  /** Whether another job has claimed this one's deduplication key. Then this one is not retried. */
  static boolean hasRival(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    DedupClaim claim = dedupKey == null || job.options.throttled ? null : liveClaim(open, dedupKey);
    return claim != null && !Arrays.equals(claim.jobId, job.key());
  }

  /**
   * Gives a retried job its deduplication key again. A throttle limits only adds, so a retry begins
   * none.
   */
  static void reclaim(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    if (dedupKey != null && !job.options.throttled && liveClaim(open, dedupKey) == null) {
      claim(open.queue, dedupKey, job.key(), TimerQueue.NEVER);
    }
  }

  static @Nullable DedupClaim liveClaim(OpenQueue open, byte[] dedupKey) {
    DedupClaim claim = open.queue.claims.get(dedupKey);
    return claim != null && claim.dueAtMillis > open.nowMillis ? claim : null;
  }

  private static void claim(JobQueue queue, byte[] dedupKey, byte[] id, long untilMillis) {
    queue.put(queue.claims, new DedupClaim(dedupKey, untilMillis, id));
  }

  private static void debounce(OpenQueue open, @Nullable Job job, byte[] dedupKey) {
    // A throttle outlasts its job, whose id may since have gone to a job without that key.
    if (job != null
        && !job.started
        && !job.state.isFinished()
        && Arrays.equals(job.options.dedupKey, dedupKey)) {
      // Its id stays known, or resending its add would replace the newer job in turn.
      open.queue.tombstone(job, open.nowMillis);
      open.emit(EventType.REMOVED, job.key(), null);
      open.jobs.flows.report(open, job, Child.Status.REMOVED);
    }
  }

  /** A queue that was renamed or restored may hold ids that its counter has yet to reach. */
  private static byte[] generateId(JobQueue queue, byte[] key) {
    long number = queue.get(QueueVariable.LAST_GENERATED_ID);
    byte[] id;
    do {
      // The minus sign makes room for the prefix, which saves a copy.
      id = Longs.format(-PartitionRules.idNumber(key, ++number));
      id[0] = GENERATED;
    } while (queue.find(id) != null || GroupHalts.isHalting(queue, id));
    queue.set(QueueVariable.LAST_GENERATED_ID, number);
    return id;
  }
}
