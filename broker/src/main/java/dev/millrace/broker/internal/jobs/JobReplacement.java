package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * A new job takes over the id of one that is not running, or of its tombstone. It also takes over
 * that job's place in a flow, so that no parent loses a child and no child its parent.
 */
final class JobReplacement {
  /** The detail of the {@code removed} event, which tells listeners that the id lives on. */
  private static final byte[] REPLACED = Bytes.of("replaced");

  private final OpenQueue open;
  private final @Nullable Job old;

  /** The old job's tombstone, which is made up if that job was still in the queue. */
  private final Tombstone tombstone;

  private JobReplacement(OpenQueue open, @Nullable Job old, Tombstone tombstone) {
    this.open = open;
    this.old = old;
    this.tombstone = tombstone;
  }

  /** Prepares to give the id to the request. Returns null if it is free. */
  static @Nullable JobReplacement begin(OpenQueue open, byte[] id, NewJob request) {
    Job old = open.queue.find(id);
    if (old == null) {
      Tombstone tombstone = open.queue.store.tombstones.find(id);
      if (tombstone == null) {
        return null;
      }
      open.queue.eraseTombstone(id, open.nowMillis);
      return new JobReplacement(open, null, tombstone);
    }

    open.emit(EventType.REMOVED, id, REPLACED);
    JobAdder.releaseClaim(open, old);
    request.options.flow = old.options.flow;
    request.options.step = old.options.step;
    return new JobReplacement(open, old, Tombstone.of(old, open.nowMillis));
  }

  /** Whether there is a job to replace, and not only a tombstone. */
  boolean hasJob() {
    return old != null;
  }

  /** Hands on to the new job, which has been stored, what else must outlast the old one. */
  void finish(byte[] id) {
    Job job = open.queue.require(id);
    if (job.pendingChildren > 0 || tombstone.endedToken() != Job.UNSET) {
      job = open.queue.beginUpdate(job);
      // A resend of the old job's last acknowledgement still gets its first answer.
      job.endedToken = tombstone.endedToken();
      job.ending = tombstone.ending();
      job.state = job.pendingChildren > 0 ? JobState.WAITING_CHILDREN : job.state;
      open.queue.commitUpdate(job);
    }
    GroupHalts.handOver(open, job.key());
    job = open.queue.require(job.key());
    open.jobs.flows.report(open, job, Child.Status.PENDING);
    open.jobs.flows.audit(open, job);
  }
}
