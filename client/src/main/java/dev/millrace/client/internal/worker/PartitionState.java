package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * What a worker holds and awaits of one partition, or of a plain queue. The pool's lock guards it.
 */
final class PartitionState {
  final JobSource queue;
  final String key;
  final Condition granted;
  final Condition verdicts;

  /** How many of its jobs are in the pool, in any state. */
  int held;

  final Pacer pacer = new Pacer(System.nanoTime());

  /** The jobs with a verdict that the acknowledger has yet to collect. */
  List<Delivery> finished = new ArrayList<>();

  /** The jobs with a verdict that the broker has yet to confirm. */
  int unconfirmed;

  /** When the wait for the next confirmation began. */
  long unconfirmedNanos;

  /** The room that is set aside for a take under way. */
  int reserved;

  long reservedNanos;

  PartitionState(JobSource queue, String key, Lock lock) {
    this.queue = queue;
    this.key = key;
    granted = lock.newCondition();
    verdicts = lock.newCondition();
  }

  Request request(String command) {
    return new Request(command).add(key);
  }

  Response call(Request request) {
    return queue.transport().call(request);
  }

  void confirm(int jobs) {
    held -= jobs;
    unconfirmed -= jobs;
    unconfirmedNanos = System.nanoTime();
  }

  void finish(Delivery job, long nowNanos, boolean urgent) {
    finished.add(job);
    if (unconfirmed++ == 0) {
      unconfirmedNanos = nowNanos;
    }
    if (urgent || finished.size() == 1 || finished.size() == Batches.MAX_JOBS) {
      verdicts.signal();
    }
  }
}
