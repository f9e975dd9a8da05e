package dev.millrace.client;

import dev.millrace.client.transport.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/** A worker's dealings with one partition, or with a plain queue. Its bench's lock guards it. */
final class Feed<T> {
  final JobQueue<T> queue;
  final String key;
  final Condition granted;
  final Condition verdicts;

  /** Its jobs on the bench, in any state. */
  int held;

  /** The jobs with a verdict that the keeper has yet to collect. */
  List<Job<T>> finished = new ArrayList<>();

  /** The jobs with a verdict that the broker has yet to confirm. */
  int unconfirmed;

  /** Since when a confirmation has been awaited in vain. */
  long unconfirmedNanos;

  /** The room that is set aside for a take under way. */
  int reserved;

  long reservedNanos;

  Feed(JobQueue<T> queue, String key, Lock lock) {
    this.queue = queue;
    this.key = key;
    granted = lock.newCondition();
    verdicts = lock.newCondition();
  }

  Request request(String command) {
    return new Request(command).add(key);
  }

  void confirm(int jobs) {
    held -= jobs;
    unconfirmed -= jobs;
    unconfirmedNanos = System.nanoTime();
  }

  void finish(Job<T> job, long nowNanos, boolean urgent) {
    finished.add(job);
    if (unconfirmed++ == 0) {
      unconfirmedNanos = nowNanos;
    }
    if (urgent || finished.size() == 1 || finished.size() == JobQueue.MAX_BATCH) {
      verdicts.signal();
    }
  }
}
