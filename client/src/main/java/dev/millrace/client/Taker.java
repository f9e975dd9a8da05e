package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/**
 * A worker's thread that takes one feed's jobs whenever its bench has room.
 *
 * <p>The only feed of a worker waits in the take itself. One of several could then bring jobs for
 * which the others have left no room, so it waits without taking, and asks for room once it has
 * jobs to offer.
 */
final class Taker<T> {
  final Thread thread;

  private final Feed<T> feed;
  private final Bench<T> bench;
  private final Executor executor;
  private final Duration lease;
  private final Transport.Line line;
  private final Outage outage;
  private final Outage launching;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final String holder;

  /** Rises only with an answer, so a take that is sent again gets the jobs of its lost reply. */
  private long serial = 1;

  private boolean unanswered;

  /** A full broker may have room for a smaller take. */
  private int maxCount = JobQueue.MAX_BATCH;

  Taker(
      Feed<T> feed,
      Bench<T> bench,
      Executor executor,
      Duration lease,
      String holder,
      Consumer<Throwable> errors) {
    this.feed = feed;
    this.bench = bench;
    this.executor = executor;
    this.lease = lease;
    this.holder = holder;
    line = feed.queue.client.transport.openLine();
    outage = new Outage("take jobs from", feed.key, errors);
    launching = new Outage("run a handler on the executor for", feed.key, errors);
    thread = Threads.create("taker", feed.key, this::run);
  }

  void stop() {
    stopped.countDown();
    line.close();
  }

  private void run() {
    boolean alone = bench.feeds.size() == 1;
    boolean mayHaveJobs = alone;
    while (bench.isOpen()) {
      try {
        mayHaveJobs = mayHaveJobs ? takeWhenThereIsRoom(alone) || alone : awaitJobs();
        if (!unanswered) {
          outage.succeeded();
        }
      } catch (Throwable e) {
        mayHaveJobs = alone;
        start(List.of());
        if (stopped.getCount() > 0) {
          outage.failed(e);
          Threads.pause(stopped);
        }
      }
    }
    if (unanswered && feed.queue.client.transport.resends()) {
      recoverLastTake();
    }
  }

  private boolean awaitJobs() {
    Request ready = feed.request("JOB.READY");
    if (unanswered) {
      // Any answer shows that the take can be repeated, which may have jobs waiting for it.
      line.call(ready);
      return true;
    }
    return line.call(blocking(ready)).number() == 1;
  }

  /** Returns whether there may be more to take. */
  private boolean takeWhenThereIsRoom(boolean blocks) {
    int room = bench.awaitRoom(feed);
    if (room == 0) {
      return false;
    }
    int count = Math.min(room, maxCount);
    unanswered = true;
    List<Response> taken;
    try {
      taken = line.call(blocks ? blocking(take(count)) : take(count)).items();
    } catch (MillraceException e) {
      if (!e.isBrokerFull() || count == 1) {
        throw e;
      }
      maxCount = count / 2;
      start(List.of());
      return true;
    }
    unanswered = false;
    serial++;
    maxCount = Math.min(maxCount + maxCount / 4 + 1, JobQueue.MAX_BATCH);
    start(taken);
    return taken.size() >= count;
  }

  private static Request blocking(Request request) {
    return request.add("BLOCK").add(Transport.Line.MAX_BLOCK);
  }

  /** Jobs may have been on their way as the line closed. They would sit out their whole lease. */
  private void recoverLastTake() {
    try {
      start(feed.queue.call(take(1)).items());
    } catch (MillraceException e) {
      LoggerFactory.getLogger(Worker.class).debug("Cannot ask after the last take", e);
    }
  }

  private Request take(int count) {
    return feed.request("JOB.TAKE")
        .add("COUNT")
        .add(count)
        .add("LEASE")
        .add(lease)
        .add("HOLDER")
        .add(holder)
        .add("SERIAL")
        .add(serial);
  }

  /** This also frees the room that was set aside for the take. */
  private void start(List<Response> taken) {
    long nowNanos = System.nanoTime();
    List<Job<T>> jobs = new ArrayList<>(taken.size());
    taken.forEach(delivery -> jobs.add(new Job<>(feed, delivery, nowNanos)));
    boolean rejected = false;
    for (Lane<T> lane : bench.receive(feed, jobs)) {
      try {
        executor.execute(lane);
        launching.succeeded();
      } catch (Throwable e) {
        bench.cancel(lane);
        launching.failed(e);
        rejected = true;
      }
      // An executor that runs the lane on this thread may leave it interrupted.
      Thread.interrupted();
    }
    if (rejected) {
      Threads.pause(stopped);
    }
  }
}
