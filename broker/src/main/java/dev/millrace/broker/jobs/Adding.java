package dev.millrace.broker.jobs;

import dev.millrace.broker.bytes.Longs;
import dev.millrace.broker.time.TimerQueue;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Adding jobs: ids, and the three kinds of deduplication. */
public final class Adding {
  private static final byte GENERATED = '@';

  private Adding() {}

  /** Whether this id has the form that is kept for generated ones. */
  public static boolean isReservedId(byte[] id) {
    return id.length > 1
        && id[0] == GENERATED
        && IntStream.range(1, id.length).allMatch(i -> id[i] >= '0' && id[i] <= '9');
  }

  /** Returns the id of the new job, or of the one that makes it needless. */
  public static byte[] add(OpenQueue open, NewJob request) {
    JobQueue queue = open.queue;
    if (request.id != null && isKnown(queue, request.id)) {
      return request.id;
    }
    byte[] dedupKey = request.options.dedupKey;
    Note claim = dedupKey == null ? null : liveClaim(open, dedupKey);
    if (claim != null) {
      byte[] rivalId = claim.jobIds.get(0);
      if (request.dedup != NewJob.Dedup.DEBOUNCE) {
        open.emit(EventType.DEDUPLICATED, rivalId, dedupKey);
        return rivalId;
      }
      replace(open, queue.find(rivalId));
    }
    byte[] id = request.id == null ? generateId(queue, open.key) : request.id;
    queue.add(
        Job.pack(open.jobs.scratch, id, open.newPlace(request.options), request, open.nowMillis));
    open.emit(EventType.ADDED, id, request.options.name);
    if (dedupKey != null) {
      boolean throttles = request.dedup == NewJob.Dedup.THROTTLE;
      claim(
          queue,
          dedupKey,
          id,
          throttles ? open.nowMillis + request.throttleMillis : TimerQueue.NEVER);
    }
    return id;
  }

  static boolean isKnown(JobQueue queue, byte[] id) {
    return queue.find(id) != null || queue.store.tombstones.find(id) != null;
  }

  /** Frees the key of a job that has finished or gone. A throttle runs out by time alone. */
  static void releaseClaim(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    Note claim = dedupKey == null ? null : open.queue.claims.get(dedupKey);
    if (claim != null
        && claim.dueAtMillis == TimerQueue.NEVER
        && Arrays.equals(claim.jobIds.get(0), job.key())) {
      open.queue.remove(open.queue.claims, claim.key());
    }
  }

  /** Whether another job has this one's key, so that a retry of it is as needless as an add. */
  static boolean hasRival(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    Note claim = dedupKey == null || job.options.throttled ? null : liveClaim(open, dedupKey);
    return claim != null && !Arrays.equals(claim.jobIds.get(0), job.key());
  }

  /** Gives a retried job its key again. A throttle limits only adds, so a retry begins none. */
  static void reclaim(OpenQueue open, Job job) {
    byte[] dedupKey = job.options.dedupKey;
    if (dedupKey != null && !job.options.throttled && liveClaim(open, dedupKey) == null) {
      claim(open.queue, dedupKey, job.key(), TimerQueue.NEVER);
    }
  }

  private static @Nullable Note liveClaim(OpenQueue open, byte[] dedupKey) {
    Note claim = open.queue.claims.get(dedupKey);
    return claim != null && claim.dueAtMillis > open.nowMillis ? claim : null;
  }

  private static void claim(JobQueue queue, byte[] dedupKey, byte[] id, long untilMillis) {
    queue.put(queue.claims, new Note(dedupKey, untilMillis, Job.UNSET, List.of(id)));
  }

  private static void replace(OpenQueue open, @Nullable Job job) {
    if (job != null && !job.started && !job.state.isFinished()) {
      // Its id stays known, or resending its add would replace the newer job in turn.
      open.queue.bury(job, open.nowMillis);
      open.emit(EventType.REMOVED, job.key(), null);
    }
  }

  private static byte[] generateId(JobQueue queue, byte[] key) {
    long number = queue.get(Register.LAST_GENERATED_ID) + 1;
    queue.set(Register.LAST_GENERATED_ID, number);
    // A partition's ids end in its index, so that no other partition has them.
    int partition = PartitionKeys.indexOf(key);
    number = partition == PartitionKeys.NO_PARTITION ? number : number * 1000 + partition;
    // Formatting the negative leaves a byte in front for the mark.
    byte[] id = Longs.format(-number);
    id[0] = GENERATED;
    return id;
  }
}
