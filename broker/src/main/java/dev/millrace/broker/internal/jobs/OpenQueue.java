package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.keyspace.Database;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A queue taken for writing by one command or timer, with the transitions that all rules share. */
public final class OpenQueue {
  private static final long TRIM_RETRY_MILLIS = 60_000;

  final Jobs jobs;
  final Database db;
  final byte[] key;
  final JobQueue queue;
  final long nowMillis;

  /** What the queue could spill when it was opened. */
  private final long spillableBytes;

  /** The same for the queues of parents that its jobs have reported to, if they have cold jobs. */
  private @Nullable IdentityHashMap<JobQueue, Long> spillableBytesOfParents;

  OpenQueue(Jobs jobs, Database db, byte[] key, JobQueue queue) {
    this.jobs = jobs;
    this.db = db;
    this.key = key;
    this.queue = queue;
    this.nowMillis = jobs.stepClock.nowMillis();
    spillableBytes = queue.store.spillableBytes();
    if (QueueUpgrade.isDue(queue)) {
      upgrade();
    }
  }

  void upgrade() {
    QueueUpgrade.apply(
        queue,
        jobs.random.nextInt(1, Integer.MAX_VALUE),
        name -> db.lookupRaw(name) instanceof JobQueue other ? other : null);
  }

  public JobQueue queue() {
    return queue;
  }

  /** Whether the parent of any of its jobs might be on disk. It takes constant time. */
  public boolean mayReportToColdJob() {
    return jobs.hasColdData() && queue.isLinked();
  }

  /** As {@link JobSpiller#spillThawed}, for all that this command has thawed here. */
  void spillThawed() {
    JobSpiller.spillThawed(queue.store, spillableBytes);
  }

  /** What the queue of a parent could spill before this command first reported to it. */
  long spillableBytesOf(JobQueue parents) {
    if (parents.store.cold == null) {
      return parents.store.spillableBytes();
    }
    if (spillableBytesOfParents == null) {
      spillableBytesOfParents = new IdentityHashMap<>();
    }
    return spillableBytesOfParents.computeIfAbsent(parents, JobQueue::spillableBytes);
  }

  void emit(EventType type, byte[] jobId, byte @Nullable [] detail) {
    queue.append(new EventLog.Entry(nowMillis, type, jobId, detail));
  }

  void emitState(Job job) {
    emit(EventType.ofEntering(job.state), job.key(), null);
  }

  long newPlace(JobOptions options) {
    return options.lifo ? -queue.nextPlace() : queue.nextPlace();
  }

  /**
   * Ends a job's update by giving it a new place in line. A job of a group keeps its place once it
   * has started, so that the group's order holds.
   */
  void enqueue(Job job, long dueAtMillis) {
    if (!job.started || job.options.group == null) {
      job.place = newPlace(job.options);
      job.rejoinedAtMillis = nowMillis;
    }
    putBack(job, dueAtMillis);
  }

  /** Ends a job's update and keeps its place: as waiting, or as delayed if its time is to come. */
  void putBack(Job job, long dueAtMillis) {
    boolean later = dueAtMillis > nowMillis;
    job.state = later ? JobState.DELAYED : JobState.WAITING;
    job.dueAtMillis = later ? dueAtMillis : Job.UNSET;
    queue.commitUpdate(job);
  }

  /** Ends a job's update in a finished state, and tells the event log and the job's parent. */
  void finish(Job job, JobState state, byte @Nullable [] outcome) {
    job.state = state;
    // A job that has yet to run keeps its time, so that a retry does not run it early.
    if (job.started || job.dueAtMillis <= nowMillis) {
      job.dueAtMillis = Job.UNSET;
    }
    job.rejoinedAtMillis = Job.UNSET;
    job.finishedAtMillis = nowMillis;
    job.finishEventId = queue.events.lastId() + 1;
    if (state == JobState.COMPLETED) {
      job.result = outcome;
    } else {
      job.error = outcome;
    }
    queue.commitUpdate(job);
    emit(EventType.ofEntering(state), job.key(), outcome);
    if (state == JobState.FAILED) {
      GroupHalts.onFailure(this, job);
    }
    JobAdder.releaseClaim(this, job);
    jobs.flows.report(this, job, Flows.statusOf(job));
    if (queue.count(state) > MaintenanceTask.keptCount(queue, state)
        && (state != JobState.FAILED || nowMillis >= queue.store.trimFailedFromMillis)) {
      trimOldest(state);
    }
  }

  void trimOldest(JobState state) {
    Job trimmed;
    try {
      trimmed = queue.at(state, 0);
      if (state == JobState.FAILED) {
        Flows.readParent(this, trimmed);
      }
    } catch (DamagedBlockException e) {
      putOffTrimming(e);
      return;
    }
    queue.trimOldest(trimmed, nowMillis);
    if (queue.store.tombstones.size() > queue.get(QueueSetting.RESEND_IDS)) {
      queue.forgetOldestTombstone();
    }
    reportLoss(trimmed);
  }

  /** Of the finished jobs only failed ones are on disk, and nothing has to wait for their end. */
  private void putOffTrimming(DamagedBlockException damage) {
    queue.store.trimFailedFromMillis = nowMillis + TRIM_RETRY_MILLIS;
    db.refreshTimer(key);
    LoggerFactory.getLogger(OpenQueue.class)
        .error("Stored data is damaged, so failed jobs are not trimmed: {}", damage.getMessage());
  }

  void remove(Job job) {
    queue.delete(job);
    emit(EventType.REMOVED, job.key(), null);
    GroupHalts.release(this, job.key());
    JobAdder.releaseClaim(this, job);
    reportLoss(job);
  }

  private void reportLoss(Job job) {
    if (job.state != JobState.COMPLETED) {
      jobs.flows.report(this, job, Child.Status.REMOVED);
    }
  }
}
