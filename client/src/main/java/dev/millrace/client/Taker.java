package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.LoggerFactory;

/** A worker's thread that takes jobs whenever its bench has room. */
final class Taker<T> {
  final Thread thread;

  private final JobQueue<T> queue;
  private final Bench<T> bench;
  private final Executor executor;
  private final Duration lease;
  private final Transport.Line line;
  private final Outage outage;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private final String holder;

  /** Rises only with an answer, so a take that is sent again gets the jobs of its lost reply. */
  private long serial = 1;

  Taker(JobQueue<T> queue, Bench<T> bench, Executor executor, Duration lease) {
    this.queue = queue;
    this.bench = bench;
    this.executor = executor;
    this.lease = lease;
    line = queue.client.transport.openLine();
    outage = new Outage("take jobs from", queue.name());
    holder =
        Worker.hostName() + ":" + ProcessHandle.current().pid() + ":" + queue.client.ids.next();
    thread = Threads.create("taker", queue.name(), this::run);
  }

  void stop() {
    stopped.countDown();
    line.close();
  }

  private void run() {
    boolean unanswered = false;
    for (OptionalInt room = bench.awaitRoom(); room.isPresent(); room = bench.awaitRoom()) {
      try {
        unanswered = true;
        Response taken =
            line.call(take(room.getAsInt()).add("BLOCK").add(Transport.Line.MAX_BLOCK));
        unanswered = false;
        serial++;
        outage.succeeded();
        start(taken);
      } catch (MillraceException e) {
        if (stopped.getCount() > 0) {
          outage.failed(e);
          Threads.pause(stopped);
        }
      }
    }
    if (unanswered && queue.client.transport.resends()) {
      recoverLastTake();
    }
  }

  /** Jobs may have been on their way as the line closed. They would sit out their whole lease. */
  private void recoverLastTake() {
    try {
      start(queue.call(take(1)));
    } catch (MillraceException e) {
      LoggerFactory.getLogger(Worker.class).debug("Cannot ask after the last take", e);
    }
  }

  private Request take(int count) {
    return queue
        .request("JOB.TAKE")
        .add("COUNT")
        .add(count)
        .add("LEASE")
        .add(lease)
        .add("HOLDER")
        .add(holder)
        .add("SERIAL")
        .add(serial);
  }

  private void start(Response taken) {
    long nowNanos = System.nanoTime();
    List<Job<T>> jobs = new ArrayList<>(taken.items().size());
    taken.items().forEach(delivery -> jobs.add(new Job<>(queue, delivery, nowNanos)));
    boolean rejected = false;
    for (Lane<T> lane : bench.receive(jobs)) {
      try {
        executor.execute(lane);
      } catch (RejectedExecutionException e) {
        bench.cancel(lane);
        rejected = true;
      }
    }
    if (rejected) {
      LoggerFactory.getLogger(Worker.class)
          .warn("The executor refused {}; handing it back", jobs.get(0));
      Threads.pause(stopped);
    }
  }
}
