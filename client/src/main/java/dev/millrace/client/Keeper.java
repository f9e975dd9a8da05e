package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A worker's thread that sends one feed's verdicts and renews its leases, each in batches. */
final class Keeper<T> {
  private static final long TICK_NANOS = MILLISECONDS.toNanos(50);

  /** A renewal is also how a worker learns of a cancellation, so even long leases get one often. */
  private static final long RENEWAL_NANOS = MILLISECONDS.toNanos(250);

  /** Every broker takes this much in one command, however low its limits are set. */
  private static final int SAFE_BYTES = 512 << 10;

  final Thread thread;

  private final Feed<T> feed;
  private final Bench<T> bench;
  private final Duration lease;
  private final Outage outage;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final List<Job<T>> unsent = new ArrayList<>();
  private @Nullable Job<T> suspect;
  private long lastRenewalNanos = System.nanoTime();

  Keeper(Feed<T> feed, Bench<T> bench, Duration lease) {
    this.feed = feed;
    this.bench = bench;
    this.lease = lease;
    outage = new Outage("acknowledge or renew the jobs of", feed.key);
    thread = Threads.create("keeper", feed.key, this::run);
  }

  void stop() {
    stopped.countDown();
    thread.interrupt();
  }

  private void run() {
    while (stopped.getCount() > 0) {
      try {
        unsent.addAll(bench.awaitFinished(feed, TICK_NANOS, RENEWAL_NANOS));
        boolean renewed = attempt(this::renew);
        if (!attempt(this::acknowledge) || !renewed) {
          Threads.pause(stopped);
        }
      } catch (InterruptedException ignored) {
        // Only stopping ends this thread.
      }
    }
  }

  private boolean attempt(Runnable step) {
    try {
      step.run();
      return true;
    } catch (MillraceException e) {
      outage.failed(e);
      return false;
    }
  }

  private void acknowledge() {
    while (!unsent.isEmpty()) {
      List<Job<T>> batch = nextBatch();
      Request request = feed.request("JOB.ACK");
      batch.forEach(job -> job.writeVerdict(request));
      try {
        refused(batch, request).forEach(Keeper::reportLate);
      } catch (MillraceException e) {
        if (batch.get(0).verdictBytes() > SAFE_BYTES) {
          blame(batch.get(0), e);
        }
        throw e;
      }
      suspect = null;
      bench.release(feed, batch.size());
      batch.clear();
    }
  }

  /** A view of the first unsent jobs. A large result goes alone, so that it fails no other. */
  private List<Job<T>> nextBatch() {
    int most = Math.min(unsent.size(), JobQueue.MAX_BATCH);
    int count = 1;
    for (long bytes = unsent.get(0).verdictBytes(); count < most; count++) {
      bytes += unsent.get(count).verdictBytes();
      if (bytes > SAFE_BYTES) {
        break;
      }
    }
    return unsent.subList(0, count);
  }

  /** Gives up a large result that has failed twice while the broker took a small command. */
  private void blame(Job<T> job, MillraceException failure) {
    feed.queue.call(job.identify(feed.request("JOB.RENEW").add(lease)));
    if (job.equals(suspect)) {
      job.dropResult(String.valueOf(failure.getMessage()));
    }
    suspect = job;
  }

  private static void reportLate(Job<?> job) {
    if (!job.isLost()) {
      LoggerFactory.getLogger(Worker.class)
          .warn("The end of {} came too late: it was cancelled, timed out or lost its lease", job);
    }
  }

  private void renew() {
    long nowNanos = System.nanoTime();
    if (nowNanos - lastRenewalNanos < RENEWAL_NANOS) {
      return;
    }
    lastRenewalNanos = nowNanos;
    List<Job<T>> running =
        bench.runningSince(nowNanos - TICK_NANOS).stream()
            .filter(job -> job.feed.equals(feed))
            .toList();
    for (int from = 0; from < running.size(); from += JobQueue.MAX_BATCH) {
      List<Job<T>> batch =
          running.subList(from, Math.min(running.size(), from + JobQueue.MAX_BATCH));
      Request request = feed.request("JOB.RENEW").add(lease);
      batch.forEach(job -> job.identify(request));
      bench.lose(refused(batch, request));
    }
  }

  /**
   * Sends a request that gets a verdict for each job, and returns the jobs that are ours no more.
   */
  private List<Job<T>> refused(List<Job<T>> jobs, Request request) {
    Response verdicts = feed.queue.call(request);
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
