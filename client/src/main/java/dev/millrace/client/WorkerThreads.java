package dev.millrace.client;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.slf4j.LoggerFactory;

/** The threads that work a queue whose keys are known, and the order in which they stop. */
final class WorkerThreads<T> {
  /** For each step of closing that the broker, or an interrupted handler, could hold up. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  /** How long closing waits for a full broker to take the last results. */
  private static final Duration PATIENCE_FOR_ROOM = Duration.ofSeconds(2);

  private static final Duration CHECK_PERIOD = Duration.ofMillis(100);

  /** After so many checks, jobs that the executor has not begun are better off elsewhere. */
  private static final int MAX_CHECKS_WAITED = 50;

  private final String queue;
  private final Duration shutdownGrace;
  private final HandlerExecutor executor;
  private final Bench<T> bench;
  private final List<Taker<T>> takers;
  private final List<Keeper<T>> keepers;
  private final CountDownLatch closing = new CountDownLatch(1);

  WorkerThreads(JobQueue<T> queue, WorkerSettings<T> settings, Consumer<Throwable> errors) {
    this.queue = queue.name();
    shutdownGrace = settings.shutdownGrace();
    executor = new HandlerExecutor(queue.name(), settings.executor());
    HandlerCalls<T> calls =
        new HandlerCalls<>(queue.name(), settings.handler(), this::isShuttingDown, errors);
    bench = new Bench<>(queue, settings, calls);
    String holder =
        Worker.hostName() + ":" + ProcessHandle.current().pid() + ":" + queue.client.ids.next();
    takers =
        bench.feeds.stream()
            .map(feed -> new Taker<>(feed, bench, executor, settings.lease(), holder, errors))
            .toList();
    keepers =
        bench.feeds.stream()
            .map(feed -> new Keeper<>(feed, bench, settings.lease(), errors))
            .toList();
  }

  /** Whether the caller is a handler, or the executor as it is given one. */
  boolean includeCurrentThread() {
    return bench.isHandlerThread()
        || takers.stream().anyMatch(taker -> taker.thread.equals(Thread.currentThread()));
  }

  void beginClose() {
    closing.countDown();
    bench.close();
  }

  /** Starts the threads, watches the executor, and returns once they have been closed. */
  void run() {
    try {
      keepers.forEach(keeper -> keeper.thread.start());
      takers.forEach(taker -> taker.thread.start());
      while (!Threads.pause(closing, CHECK_PERIOD)) {
        checkExecutor();
      }
    } finally {
      beginClose();
      windDown();
    }
  }

  private boolean isShuttingDown() {
    return !bench.isOpen() || executor.seemsShutDown();
  }

  /** An executor may drop a task without a word, as {@code shutdownNow} does. */
  private void checkExecutor() {
    boolean shutDown = executor.isShutDown();
    if (shutDown && bench.isOpen()) {
      LoggerFactory.getLogger(Worker.class)
          .warn("Closing a worker of {}, as its executor has shut down", Threads.printable(queue));
      beginClose();
    }
    bench.cancelWaitingLanes(shutDown ? 0 : MAX_CHECKS_WAITED);
  }

  private void windDown() {
    takers.forEach(Taker::stop);
    if (!awaitHandlers()) {
      bench.abandon();
      bench.awaitHandlers(PATIENCE);
    }
    List<Thread> taking = takers.stream().map(taker -> taker.thread).toList();
    if (Threads.join(taking, PATIENCE) && !bench.awaitAcknowledgements(PATIENCE_FOR_ROOM)) {
      keepers.forEach(Keeper::stopWaitingForRoom);
      bench.awaitAcknowledgements(PATIENCE);
    }
    taking.forEach(Thread::interrupt);
    keepers.forEach(Keeper::stop);
    Threads.join(keepers.stream().map(keeper -> keeper.thread).toList(), PATIENCE);
    executor.close();
  }

  private boolean awaitHandlers() {
    long startNanos = System.nanoTime();
    while (true) {
      checkExecutor();
      Duration left = shutdownGrace.minusNanos(System.nanoTime() - startNanos);
      if (left.compareTo(CHECK_PERIOD) <= 0) {
        return bench.awaitHandlers(left);
      }
      if (bench.awaitHandlers(CHECK_PERIOD)) {
        return true;
      }
    }
  }
}
