package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.keyspace.Database;
import org.jspecify.annotations.Nullable;

/** A queue taken for writing by one command or timer, with the transitions that all rules share. */
public final class OpenQueue {
  final Jobs jobs;
  final Database db;
  final byte[] key;
  final JobQueue queue;
  final long nowMillis;

  OpenQueue(Jobs jobs, Database db, byte[] key, JobQueue queue) {
    this.jobs = jobs;
    this.db = db;
    this.key = key;
    this.queue = queue;
    this.nowMillis = jobs.stepClock.nowMillis();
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
    if (queue.count(state) > MaintenanceTask.keptCount(queue, state)) {
      trimOldest(state);
    }
  }

  void trimOldest(JobState state) {
    Job trimmed = queue.trimOldest(state, nowMillis);
    if (queue.store.tombstones.size() > queue.get(QueueSetting.RESEND_IDS)) {
      queue.forgetOldestTombstone();
    }
    reportLoss(trimmed);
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
