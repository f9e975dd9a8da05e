package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.slf4j.LoggerFactory;

/** A worker's thread that sends verdicts and renews leases, each in batches. */
final class Keeper<T> {
  private static final long TICK_NANOS = MILLISECONDS.toNanos(50);

  /** A renewal is also how a worker learns of a cancellation, so even long leases get one often. */
  private static final long RENEWAL_NANOS = MILLISECONDS.toNanos(250);

  final Thread thread;

  private final JobQueue<T> queue;
  private final Bench<T> bench;
  private final Duration lease;
  private final Outage outage;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final List<Job<T>> unsent = new ArrayList<>();
  private long lastRenewalNanos = System.nanoTime();

  Keeper(JobQueue<T> queue, Bench<T> bench, Duration lease) {
    this.queue = queue;
    this.bench = bench;
    this.lease = lease;
    outage = new Outage("acknowledge or renew the jobs of", queue.name());
    thread = Threads.create("keeper", queue.name(), this::run);
  }

  void stop() {
    stopped.countDown();
    thread.interrupt();
  }

  private void run() {
    while (stopped.getCount() > 0) {
      try {
        unsent.addAll(bench.awaitFinished(TICK_NANOS));
        renew();
        acknowledge();
      } catch (MillraceException e) {
        outage.failed(e);
        Threads.pause(stopped);
      } catch (InterruptedException ignored) {
        // Only stopping ends this thread.
      }
    }
  }

  private void acknowledge() {
    while (!unsent.isEmpty()) {
      List<Job<T>> batch = unsent.subList(0, Math.min(unsent.size(), JobQueue.MAX_BATCH));
      Request request = queue.request("JOB.ACK");
      batch.forEach(job -> job.writeVerdict(request));
      for (Job<T> job : refused(batch, request)) {
        if (!job.isLost()) {
          LoggerFactory.getLogger(Worker.class)
              .warn(
                  "The end of {} came too late: it was cancelled, timed out or lost its lease",
                  job);
        }
      }
      bench.release(batch.size());
      batch.clear();
    }
  }

  private void renew() {
    long nowNanos = System.nanoTime();
    if (nowNanos - lastRenewalNanos < RENEWAL_NANOS) {
      return;
    }
    lastRenewalNanos = nowNanos;
    List<Job<T>> running = bench.runningSince(nowNanos - TICK_NANOS);
    for (int from = 0; from < running.size(); from += JobQueue.MAX_BATCH) {
      List<Job<T>> batch =
          running.subList(from, Math.min(running.size(), from + JobQueue.MAX_BATCH));
      Request request = queue.request("JOB.RENEW").add(lease);
      batch.forEach(job -> job.identify(request));
      bench.lose(refused(batch, request));
    }
  }

  /**
   * Sends a request that gets a verdict for each job, and returns the jobs that are ours no more.
   */
  private List<Job<T>> refused(List<Job<T>> jobs, Request request) {
    Response verdicts = queue.call(request);
    outage.succeeded();
    List<Job<T>> refused = new ArrayList<>();
    for (int i = 0; i < jobs.size(); i++) {
      if (!verdicts.item(i).isOk()) {
        refused.add(jobs.get(i));
      }
    }
    return refused;
  }
}
