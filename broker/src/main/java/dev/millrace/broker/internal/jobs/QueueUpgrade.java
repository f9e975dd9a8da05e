package dev.millrace.broker.internal.jobs;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Brings a queue of format 1, which stored a cancelled job as a failed one, up to date.
 *
 * <p>Replay leaves such a job failed, because the effects that follow it, such as the trimming of
 * the oldest failed job, count on that. The upgrade comes afterwards, and is journalled like any
 * change, so all replicas agree on it.
 */
final class QueueUpgrade {
  private QueueUpgrade() {}

  static boolean isDue(JobQueue queue) {
    return queue.get(QueueVariable.IDENTITY) == 0 && !queue.isSharded();
  }

  /** The function finds the other queues that hold children of this one's jobs. */
  static void apply(
      JobQueue queue, long identity, Function<byte[], @Nullable JobQueue> otherQueues) {
    List<byte[]> cancelled = new ArrayList<>();
    List<byte[]> parents = new ArrayList<>();
    queue.store.forEach(
        stored -> {
          if (stored instanceof Job job) {
            if (wasCancelled(queue, job)) {
              cancelled.add(job.key());
            }
            if (job.childCount() > 0) {
              parents.add(job.key());
            }
          }
        });
    cancelled.forEach(id -> markCancelled(queue, queue.beginUpdate(queue.require(id))));
    parents.forEach(id -> markCancelledChildren(queue, queue.require(id), otherQueues));
    // Each cancellation was also counted as a failure.
    long total = Math.max(queue.get(QueueVariable.TOTAL_CANCELLED), cancelled.size());
    if (total > 0) {
      queue.set(QueueVariable.TOTAL_CANCELLED, total);
      queue.set(
          QueueVariable.TOTAL_FAILED, Math.max(0, queue.get(QueueVariable.TOTAL_FAILED) - total));
    }
    queue.set(QueueVariable.IDENTITY, identity);
  }

  private static void markCancelled(JobQueue queue, Job job) {
    job.state = JobState.CANCELLED;
    if (job.startedAtMillis == Job.UNSET) {
      job.dueAtMillis = Job.of(job.packed).dueAtMillis;
    }
    queue.commitUpdate(job);
  }

  private static void markCancelledChildren(
      JobQueue queue, Job parent, Function<byte[], @Nullable JobQueue> otherQueues) {
    for (int index = 0; index < parent.childCount(); index++) {
      Child known = parent.child(index);
      if (known.status() == Child.Status.FAILED
          && Arrays.equals(known.value(), JobAdmin.CANCELLED)) {
        JobQueue home = known.queue() == null ? queue : otherQueues.apply(known.queue());
        if (home == null || !holdsFailed(home, known.id())) {
          queue.putChild(parent.key(), index, known.with(Child.Status.CANCELLED, known.value()));
        }
      }
    }
  }

  private static boolean holdsFailed(JobQueue queue, byte[] id) {
    Job job = queue.find(id);
    return job != null
        && job.state == JobState.FAILED
        && !(isDue(queue) && wasCancelled(queue, job));
  }

  /** Tells a cancellation from a handler's failure whose reason is the same word. */
  private static boolean wasCancelled(JobQueue queue, Job job) {
    if (job.state != JobState.FAILED || !Arrays.equals(job.error, JobAdmin.CANCELLED)) {
      return false;
    }
    if (!job.started || job.ending != Ending.FAILED) {
      return true;
    }
    if (job.failures >= job.options.attempts) {
      return false;
    }
    // Either its handler failed it fatally, or it was cancelled before its next attempt.
    long eventId = job.finishEventId - 1;
    if (eventId > queue.events.trimmedId() && eventId < queue.events.lastId()) {
      EventLog.Entry before = queue.events.get(eventId);
      return before.type() == EventType.CANCELLED && Arrays.equals(before.jobId(), job.key());
    }
    // A job without a group draws a new place for its next attempt.
    return job.options.group != null || job.place != Job.placeOf(job.packed);
  }
}
