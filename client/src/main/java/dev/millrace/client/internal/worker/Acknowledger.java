package dev.millrace.client.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.internal.support.OutageReporter;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A worker's thread that sends one partition's verdicts and renews its leases, each in batches.
 *
 * <p>The broker refuses a batch whole if it has no room for one result. Its verdicts then go one by
 * one, and those that are still refused are sent again after a pause. Their jobs stay in the pool
 * meanwhile, which keeps the worker from taking more in their place.
 */
final class Acknowledger {
  private static final long TICK_NANOS = MILLISECONDS.toNanos(50);

  /** A renewal is also how a worker learns of a cancellation, so even long leases get one often. */
  private static final long RENEWAL_NANOS = MILLISECONDS.toNanos(250);

  private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(1000);

  /** Every broker takes this much in one command, however low its limits are set. */
  private static final int SAFE_BYTES = 512 << 10;

  final Thread thread;

  private final PartitionState partition;
  private final WorkerPool pool;
  private final Duration lease;
  private final Consumer<Throwable> errors;
  private final OutageReporter acknowledging;
  private final OutageReporter renewing;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final List<Delivery> unsent = new ArrayList<>();

  /** The jobs whose verdicts go one by one, once the pause is over. */
  private final List<Delivery> refused = new ArrayList<>();

  private long pauseNanos;
  private long pausedAtNanos = System.nanoTime();
  private volatile boolean waitsForRoom = true;
  private @Nullable Delivery suspect;
  private long lastRenewalNanos = System.nanoTime();

  Acknowledger(
      PartitionState partition, WorkerPool pool, Duration lease, Consumer<Throwable> errors) {
    this.partition = partition;
    this.pool = pool;
    this.lease = lease;
    this.errors = errors;
    acknowledging = new OutageReporter("acknowledge the jobs of", partition.key, errors);
    renewing = new OutageReporter("renew the jobs of", partition.key, errors);
    thread = Threads.create("acknowledger", partition.key, this::run);
  }

  /** From now on, a job whose verdict finds no room goes back to its queue. */
  void stopWaitingForRoom() {
    waitsForRoom = false;
  }

  void stop() {
    stopped.countDown();
    thread.interrupt();
  }

  private void run() {
    while (stopped.getCount() > 0) {
      boolean renewed = attempt(this::renew, renewing);
      if (!attempt(this::acknowledge, acknowledging) || !renewed) {
        Threads.pause(stopped);
      } else if (partition.pacer.isPausing()) {
        Threads.pause(stopped, Pacer.PAUSE);
      }
    }
  }

  private boolean attempt(Runnable step, OutageReporter outage) {
    try {
      step.run();
      return true;
    } catch (Throwable e) {
      if (stopped.getCount() > 0) {
        outage.failed(e);
      }
      return false;
    }
  }

  private void acknowledge() {
    try {
      unsent.addAll(pool.awaitFinished(partition, TICK_NANOS, RENEWAL_NANOS));
    } catch (InterruptedException e) {
      // Only stopping ends this thread.
      return;
    }
    unsent.forEach(Delivery::awaitSpawn);
    while (!unsent.isEmpty()) {
      List<Delivery> batch = firstBatch(unsent);
      sendTogether(batch);
      batch.clear();
    }
    if (!refused.isEmpty() && (!waitsForRoom || System.nanoTime() - pausedAtNanos >= pauseNanos)) {
      sendRefused();
    }
  }

  private void sendTogether(List<Delivery> batch) {
    try {
      confirm(batch, MillraceException.await(send(batch)));
    } catch (MillraceException e) {
      if (batch.size() == 1 && isInternalFailure(e)) {
        drop(batch.get(0), e);
      } else if (e.isBrokerFull() || isInternalFailure(e)) {
        refused.addAll(batch);
      } else {
        if (batch.get(0).verdictBytes() > SAFE_BYTES) {
          dropResultIfAtFault(batch.get(0), e);
        }
        throw e;
      }
    }
    suspect = null;
  }

  private void sendRefused() {
    List<Delivery> untried = new ArrayList<>(refused);
    while (!untried.isEmpty()) {
      List<Delivery> batch = firstBatch(untried);
      List<CompletableFuture<Response>> replies =
          batch.stream().map(job -> send(List.of(job))).toList();
      for (int i = 0; i < batch.size(); i++) {
        handleSingleReply(batch.get(i), replies.get(i));
      }
      batch.clear();
      attempt(this::renew, renewing);
    }
    pausedAtNanos = System.nanoTime();
    pauseNanos = refused.isEmpty() ? 0 : Math.min(2 * pauseNanos + TICK_NANOS, MAX_PAUSE_NANOS);
  }

  private void handleSingleReply(Delivery job, CompletableFuture<Response> reply) {
    try {
      Response verdict = MillraceException.await(reply);
      refused.remove(job);
      confirm(List.of(job), verdict);
    } catch (MillraceException e) {
      if (isInternalFailure(e)) {
        refused.remove(job);
        drop(job, e);
      } else if (!e.isBrokerFull()) {
        throw e;
      } else if (waitsForRoom) {
        acknowledging.failed(e);
      } else if (job.withdrawVerdict()) {
        warn("Handing back {}, as the worker closes and the broker has no room for its end", job);
      } else {
        refused.remove(job);
        drop(job, e);
      }
    }
  }

  private CompletableFuture<Response> send(List<Delivery> jobs) {
    Request request = partition.request("JOB.ACK");
    jobs.forEach(job -> job.writeVerdict(request));
    return partition.queue.transport().send(request);
  }

  private void confirm(List<Delivery> jobs, Response verdicts) {
    for (Delivery job : lostAmong(jobs, verdicts)) {
      if (!job.isLost()) {
        warn("The end of {} came too late: it was cancelled, timed out or lost its lease", job);
      }
    }
    pool.release(partition, jobs.size());
    if (refused.isEmpty()) {
      acknowledging.succeeded();
    }
  }

  private void drop(Delivery job, MillraceException cause) {
    warn("Cannot acknowledge {}, which waits for its lease to end: {}", job, cause.getMessage());
    errors.accept(cause);
    pool.release(partition, 1);
  }

  /** Such a command is not sent again, because it would meet the same bug. */
  private static boolean isInternalFailure(MillraceException failure) {
    return String.valueOf(failure.getMessage()).startsWith("ERR internal failure");
  }

  /** A view of the first jobs. A large result goes alone, so that it fails no other. */
  private List<Delivery> firstBatch(List<Delivery> jobs) {
    int most = Math.min(jobs.size(), Batches.MAX_JOBS);
    int count = 1;
    for (long bytes = jobs.get(0).verdictBytes(); count < most; count++) {
      bytes += jobs.get(count).verdictBytes();
      if (bytes > SAFE_BYTES) {
        break;
      }
    }
    return jobs.subList(0, count);
  }

  /**
   * Drops a large result that has failed twice. The renewal throws unless the broker takes small
   * commands, so an outage is not blamed on the result.
   */
  private void dropResultIfAtFault(Delivery job, MillraceException failure) {
    partition.call(job.identify(partition.request("JOB.RENEW").add(lease)));
    if (job.equals(suspect)) {
      job.dropResult(String.valueOf(failure.getMessage()));
    }
    suspect = job;
  }

  private void renew() {
    long nowNanos = System.nanoTime();
    if (nowNanos - lastRenewalNanos < RENEWAL_NANOS) {
      return;
    }
    lastRenewalNanos = nowNanos;
    List<Delivery> held = new ArrayList<>(pool.runningSince(nowNanos - TICK_NANOS));
    held.removeIf(job -> !job.partition.equals(partition));
    held.addAll(unsent);
    held.addAll(refused);
    for (int from = 0; from < held.size(); from += Batches.MAX_JOBS) {
      List<Delivery> batch = held.subList(from, Math.min(held.size(), from + Batches.MAX_JOBS));
      Request request = partition.request("JOB.RENEW").add(lease);
      batch.forEach(job -> job.identify(request));
      pool.lose(lostAmong(batch, partition.call(request)));
      renewing.succeeded();
    }
  }

  /** The jobs whose verdicts say that this worker holds them no more. */
  private List<Delivery> lostAmong(List<Delivery> jobs, Response verdicts) {
    List<Delivery> lost = new ArrayList<>();
    for (int i = 0; i < jobs.size(); i++) {
      if (!verdicts.item(i).isOk()) {
        lost.add(jobs.get(i));
      }
    }
    return lost;
  }

  private static void warn(String format, @Nullable Object... arguments) {
    WorkerLog.get().warn(format, arguments);
  }
}
