package dev.millrace.client;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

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
import org.slf4j.LoggerFactory;

/**
 * A worker's thread that sends one feed's verdicts and renews its leases, each in batches.
 *
 * <p>The broker refuses a batch whole if it has no room for one result. Its verdicts then go one by
 * one, and those that are still refused are sent again after a pause. Their jobs stay on the bench
 * meanwhile, which keeps the worker from taking more in their place.
 */
final class Keeper<T> {
  private static final long TICK_NANOS = MILLISECONDS.toNanos(50);

  /** A renewal is also how a worker learns of a cancellation, so even long leases get one often. */
  private static final long RENEWAL_NANOS = MILLISECONDS.toNanos(250);

  private static final long MAX_PAUSE_NANOS = MILLISECONDS.toNanos(1000);

  /** Every broker takes this much in one command, however low its limits are set. */
  private static final int SAFE_BYTES = 512 << 10;

  final Thread thread;

  private final Feed<T> feed;
  private final Bench<T> bench;
  private final Duration lease;
  private final Consumer<Throwable> errors;
  private final Outage acknowledging;
  private final Outage renewing;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final List<Job<T>> unsent = new ArrayList<>();

  /** The jobs whose verdicts go one by one, once the pause is over. */
  private final List<Job<T>> refused = new ArrayList<>();

  private long pauseNanos;
  private long pausedAtNanos = System.nanoTime();
  private volatile boolean waitsForRoom = true;
  private @Nullable Job<T> suspect;
  private long lastRenewalNanos = System.nanoTime();

  Keeper(Feed<T> feed, Bench<T> bench, Duration lease, Consumer<Throwable> errors) {
    this.feed = feed;
    this.bench = bench;
    this.lease = lease;
    this.errors = errors;
    acknowledging = new Outage("acknowledge the jobs of", feed.key, errors);
    renewing = new Outage("renew the jobs of", feed.key, errors);
    thread = Threads.create("keeper", feed.key, this::run);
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
      }
    }
  }

  private boolean attempt(Runnable step, Outage outage) {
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
      unsent.addAll(bench.awaitFinished(feed, TICK_NANOS, RENEWAL_NANOS));
    } catch (InterruptedException e) {
      // Only stopping ends this thread.
      return;
    }
    while (!unsent.isEmpty()) {
      List<Job<T>> batch = firstBatch(unsent);
      sendTogether(batch);
      batch.clear();
    }
    if (!refused.isEmpty() && (!waitsForRoom || System.nanoTime() - pausedAtNanos >= pauseNanos)) {
      sendRefused();
    }
  }

  private void sendTogether(List<Job<T>> batch) {
    try {
      confirm(batch, MillraceException.await(send(batch)));
    } catch (MillraceException e) {
      if (batch.size() == 1 && isInternalFailure(e)) {
        drop(batch.get(0), e);
      } else if (e.isBrokerFull() || isInternalFailure(e)) {
        refused.addAll(batch);
      } else {
        if (batch.get(0).verdictBytes() > SAFE_BYTES) {
          blame(batch.get(0), e);
        }
        throw e;
      }
    }
    suspect = null;
  }

  private void sendRefused() {
    List<Job<T>> untried = new ArrayList<>(refused);
    while (!untried.isEmpty()) {
      List<Job<T>> batch = firstBatch(untried);
      List<CompletableFuture<Response>> replies =
          batch.stream().map(job -> send(List.of(job))).toList();
      for (int i = 0; i < batch.size(); i++) {
        settle(batch.get(i), replies.get(i));
      }
      batch.clear();
      attempt(this::renew, renewing);
    }
    pausedAtNanos = System.nanoTime();
    pauseNanos = refused.isEmpty() ? 0 : Math.min(2 * pauseNanos + TICK_NANOS, MAX_PAUSE_NANOS);
  }

  private void settle(Job<T> job, CompletableFuture<Response> reply) {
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

  private CompletableFuture<Response> send(List<Job<T>> jobs) {
    Request request = feed.request("JOB.ACK");
    jobs.forEach(job -> job.writeVerdict(request));
    return feed.queue.client.transport.send(request);
  }

  private void confirm(List<Job<T>> jobs, Response verdicts) {
    for (Job<T> job : notOurs(jobs, verdicts)) {
      if (!job.isLost()) {
        warn("The end of {} came too late: it was cancelled, timed out or lost its lease", job);
      }
    }
    bench.release(feed, jobs.size());
    if (refused.isEmpty()) {
      acknowledging.succeeded();
    }
  }

  private void drop(Job<T> job, MillraceException cause) {
    warn("Cannot acknowledge {}, which waits for its lease to end: {}", job, cause.getMessage());
    errors.accept(cause);
    bench.release(feed, 1);
  }

  /** The same command would meet the same bug. */
  private static boolean isInternalFailure(MillraceException failure) {
    return String.valueOf(failure.getMessage()).startsWith("ERR internal failure");
  }

  /** A view of the first jobs. A large result goes alone, so that it fails no other. */
  private List<Job<T>> firstBatch(List<Job<T>> jobs) {
    int most = Math.min(jobs.size(), JobQueue.MAX_BATCH);
    int count = 1;
    for (long bytes = jobs.get(0).verdictBytes(); count < most; count++) {
      bytes += jobs.get(count).verdictBytes();
      if (bytes > SAFE_BYTES) {
        break;
      }
    }
    return jobs.subList(0, count);
  }

  /** Gives up a large result that has failed twice while the broker took a small command. */
  private void blame(Job<T> job, MillraceException failure) {
    feed.queue.call(job.identify(feed.request("JOB.RENEW").add(lease)));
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
    List<Job<T>> held = new ArrayList<>(bench.runningSince(nowNanos - TICK_NANOS));
    held.removeIf(job -> !job.feed.equals(feed));
    held.addAll(unsent);
    held.addAll(refused);
    for (int from = 0; from < held.size(); from += JobQueue.MAX_BATCH) {
      List<Job<T>> batch = held.subList(from, Math.min(held.size(), from + JobQueue.MAX_BATCH));
      Request request = feed.request("JOB.RENEW").add(lease);
      batch.forEach(job -> job.identify(request));
      bench.lose(notOurs(batch, feed.queue.call(request)));
      renewing.succeeded();
    }
  }

  /** The jobs whose verdicts say that this worker holds them no more. */
  private List<Job<T>> notOurs(List<Job<T>> jobs, Response verdicts) {
    List<Job<T>> lost = new ArrayList<>();
    for (int i = 0; i < jobs.size(); i++) {
      if (!verdicts.item(i).isOk()) {
        lost.add(jobs.get(i));
      }
    }
    return lost;
  }

  private static void warn(String format, @Nullable Object... arguments) {
    LoggerFactory.getLogger(Worker.class).warn(format, arguments);
  }
}
