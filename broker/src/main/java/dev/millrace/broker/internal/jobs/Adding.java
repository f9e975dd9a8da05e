package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.timer.TimerQueue;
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

  /** Whether the queue at this key has made this reserved id, and so will not make it again. */
  public static boolean hasGenerated(JobQueue queue, byte[] key, byte[] id) {
    long number = Longs.parseOrMin(id, 1, id.length - 1);
    int partition = PartitionKeys.indexOf(key);
    if (partition != PartitionKeys.NO_PARTITION) {
      number = number % 1000 == partition ? number / 1000 : 0;
    }
    return (number > 0 && number <= queue.get(Register.LAST_GENERATED_ID)) || isKnown(queue, id);
  }

  public static AddResult add(OpenQueue open, NewJob request) {
    JobQueue queue = open.queue;
    Job namesake = request.id == null ? null : queue.find(request.id);
    if (request.replaces) {
      if (namesake != null && namesake.state == JobState.ACTIVE) {
        return new AddResult(request.id, AddStatus.ACTIVE);
      }
    } else if (namesake != null || isBuried(queue, request)) {
      return new AddResult(request.id, AddStatus.EXISTS);
    }
    byte[] dedupKey = request.options.dedupKey;
    Note claim = dedupKey == null ? null : liveClaim(open, dedupKey);
    if (claim != null && !yieldsToReplacement(claim, namesake)) {
      byte[] rivalId = claim.jobIds.get(0);
      if (request.dedup != NewJob.Dedup.DEBOUNCE) {
        open.emit(EventType.DEDUPLICATED, rivalId, dedupKey);
        boolean throttles = request.dedup == NewJob.Dedup.THROTTLE;
        return new AddResult(rivalId, throttles ? AddStatus.THROTTLED : AddStatus.DEDUPLICATED);
      }
      debounce(open, queue.find(rivalId), claim.key());
    }
    byte[] id = request.id == null ? generateId(queue, open.key) : request.id;
    Replacing replacing = request.replaces ? Replacing.begin(open, id, request) : null;
    Job job =
        Job.pack(open.jobs.scratch, id, open.newPlace(request.options), request, open.nowMillis);
    queue.add(job);
    open.emit(EventType.ADDED, id, request.options.name);
    if (dedupKey != null) {
      boolean throttles = request.dedup == NewJob.Dedup.THROTTLE;
      claim(
          queue,
          dedupKey,
          id,
          throttles ? open.nowMillis + request.throttleMillis : TimerQueue.NEVER);
    }
    if (replacing == null) {
      return new AddResult(id, AddStatus.ADDED);
    }
    replacing.finish(job);
    return new AddResult(id, AddStatus.REPLACED);
  }

  /** A producer's mark has already said that an id with a serial is new. */
  private static boolean isBuried(JobQueue queue, NewJob request) {
    return request.id != null
        && !request.options.hasSerialId
        && queue.store.tombstones.find(request.id) != null;
  }

  /** A job's own key does not keep it from being replaced, unless its throttle has had its run. */
  private static boolean yieldsToReplacement(Note claim, @Nullable Job replaced) {
    return replaced != null
        && Arrays.equals(claim.jobIds.get(0), replaced.key())
        && (claim.dueAtMillis == TimerQueue.NEVER || !replaced.started);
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

  private static void debounce(OpenQueue open, @Nullable Job job, byte[] dedupKey) {
    // A throttle outlasts its job, whose id may since have gone to a job without that key.
    if (job != null
        && !job.started
        && !job.state.isFinished()
        && Arrays.equals(job.options.dedupKey, dedupKey)) {
      // Its id stays known, or resending its add would replace the newer job in turn.
      open.queue.bury(job, open.nowMillis);
      open.emit(EventType.REMOVED, job.key(), null);
      open.jobs.flows.report(open, job, Child.Status.REMOVED);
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
