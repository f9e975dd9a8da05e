package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.internal.support.OutageReporter;
import dev.millrace.client.internal.support.Threads;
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

/**
 * A worker's thread that takes one partition's jobs whenever its pool has room.
 *
 * <p>With a single partition, the fetcher blocks in {@code JOB.TAKE}. With several, a blocked take
 * could bring jobs for which the other partitions have left no room. So each fetcher then blocks in
 * {@code JOB.READY}, which takes nothing, and asks for room once there are jobs.
 */
final class Fetcher {
  final Thread thread;

  private final PartitionState partition;
  private final WorkerPool pool;
  private final Executor executor;
  private final Duration lease;
  private final Transport.Line line;
  private final OutageReporter outage;
  private final OutageReporter launching;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final String holder;

  /** Rises only with an answer, so a take that is sent again gets the jobs of its lost reply. */
  private long serial = 1;

  private boolean unanswered;

  /** A full broker may have room for a smaller take. */
  private int maxCount = Batches.MAX_JOBS;

  Fetcher(
      PartitionState partition,
      WorkerPool pool,
      Executor executor,
      Duration lease,
      String holder,
      Consumer<Throwable> errors) {
    this.partition = partition;
    this.pool = pool;
    this.executor = executor;
    this.lease = lease;
    this.holder = holder;
    line = partition.queue.transport().openLine();
    outage = new OutageReporter("take jobs from", partition.key, errors);
    launching = new OutageReporter("run a handler on the executor for", partition.key, errors);
    thread = Threads.create("fetcher", partition.key, this::run);
  }

  void stop() {
    stopped.countDown();
    line.close();
  }

  private void run() {
    boolean alone = pool.partitions.size() == 1;
    boolean mayHaveJobs = alone;
    while (pool.isOpen()) {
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
    if (unanswered && partition.queue.transport().resends()) {
      recoverLastTake();
    }
  }

  private boolean awaitJobs() {
    Request ready = partition.request("JOB.READY");
    if (unanswered) {
      // The last take's reply was lost, with any jobs in it. Repeat it as soon as the broker
      // answers.
      line.call(ready);
      return true;
    }
    return line.call(blocking(ready)).number() == 1;
  }

  /** Returns whether there may be more to take. */
  private boolean takeWhenThereIsRoom(boolean blocks) {
    int room = pool.awaitRoom(partition);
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
    maxCount = Math.min(maxCount + maxCount / 4 + 1, Batches.MAX_JOBS);
    start(taken);
    boolean isFull = taken.size() >= count;
    partition.pacer.record(taken.size(), isFull, System.nanoTime());
    if (partition.pacer.isPausing()) {
      Threads.pause(stopped, Pacer.PAUSE);
    }
    return isFull;
  }

  private static Request blocking(Request request) {
    return request.add("BLOCK").add(Transport.Line.MAX_BLOCK);
  }

  /**
   * Repeats the take that closing cut off, since its jobs would otherwise wait until their leases
   * end.
   */
  private void recoverLastTake() {
    try {
      start(partition.call(take(1)).items());
    } catch (MillraceException e) {
      WorkerLog.get().debug("Cannot ask after the last take", e);
    }
  }

  private Request take(int count) {
    return partition
        .request("JOB.TAKE")
        .add("COUNT")
        .add(count)
        .add("LEASE")
        .add(lease)
        .add("HOLDER")
        .add(holder)
        .add("SERIAL")
        .add(serial)
        .add("DETAILS");
  }

  /**
   * Puts the jobs in the pool, starts loops for them, and frees the room that the take had
   * reserved.
   */
  private void start(List<Response> taken) {
    long nowNanos = System.nanoTime();
    List<Delivery> jobs = new ArrayList<>(taken.size());
    taken.forEach(delivery -> jobs.add(new Delivery(partition, delivery, nowNanos)));
    boolean rejected = false;
    for (HandlerLoop loop : pool.receive(partition, jobs)) {
      try {
        executor.execute(loop);
        launching.succeeded();
      } catch (Throwable e) {
        pool.cancel(loop);
        launching.failed(e);
        rejected = true;
      }
      // An executor that runs the loop on this thread may leave it interrupted.
      Thread.interrupted();
    }
    if (rejected) {
      Threads.pause(stopped);
    }
  }
}
