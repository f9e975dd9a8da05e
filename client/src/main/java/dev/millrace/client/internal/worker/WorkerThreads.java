package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;

/** The threads that work a queue whose keys are known, and the order in which they stop. */
public final class WorkerThreads {
  /** For each step of closing that the broker, or an interrupted handler, could hold up. */
  private static final Duration STEP_TIMEOUT = Duration.ofSeconds(5);

  /** How long closing waits for a full broker to take the last results. */
  private static final Duration FULL_BROKER_TIMEOUT = Duration.ofSeconds(2);

  private static final Duration CHECK_PERIOD = Duration.ofMillis(100);

  /** After so many checks, jobs that the executor has not begun are better off elsewhere. */
  private static final int MAX_CHECKS_WAITED = 50;

  private final String queue;
  private final Duration shutdownGrace;
  private final HandlerExecutor executor;
  private final WorkerPool pool;
  private final List<Fetcher> fetchers;
  private final List<Acknowledger> acknowledgers;
  private final CountDownLatch closing = new CountDownLatch(1);

  /**
   * @param holder the name by which the broker knows this worker
   */
  public WorkerThreads(
      JobSource queue, WorkerSettings settings, String holder, Consumer<Throwable> errors) {
    this.queue = queue.name();
    shutdownGrace = settings.shutdownGrace();
    executor = new HandlerExecutor(queue.name(), settings.executor());
    HandlerInvoker invoker =
        new HandlerInvoker(queue.name(), settings.handler(), this::isShuttingDown, errors);
    pool = new WorkerPool(queue, settings, invoker);
    fetchers =
        pool.partitions.stream()
            .map(
                partition ->
                    new Fetcher(partition, pool, executor, settings.lease(), holder, errors))
            .toList();
    acknowledgers =
        pool.partitions.stream()
            .map(partition -> new Acknowledger(partition, pool, settings.lease(), errors))
            .toList();
  }

  /**
   * Whether the caller is a handler, or a fetcher, on whose thread the user's executor runs code.
   */
  public boolean includeCurrentThread() {
    return pool.isHandlerThread()
        || fetchers.stream().anyMatch(fetcher -> fetcher.thread.equals(Thread.currentThread()));
  }

  public void beginClose() {
    closing.countDown();
    pool.close();
  }

  /** Starts the threads, watches the executor, and returns once they have been closed. */
  public void run() {
    try {
      acknowledgers.forEach(acknowledger -> acknowledger.thread.start());
      fetchers.forEach(fetcher -> fetcher.thread.start());
      while (!Threads.pause(closing, CHECK_PERIOD)) {
        checkExecutor();
      }
    } finally {
      beginClose();
      windDown();
    }
  }

  private boolean isShuttingDown() {
    return !pool.isOpen() || executor.seemsShutDown();
  }

  /** An executor may drop a task without a word, as {@code shutdownNow} does. */
  private void checkExecutor() {
    boolean shutDown = executor.isShutDown();
    if (shutDown && pool.isOpen()) {
      WorkerLog.get()
          .warn("Closing a worker of {}, as its executor has shut down", Threads.printable(queue));
      beginClose();
    }
    pool.cancelWaitingLoops(shutDown ? 0 : MAX_CHECKS_WAITED);
  }

  private void windDown() {
    fetchers.forEach(Fetcher::stop);
    if (!awaitHandlers()) {
      pool.abandon();
      pool.awaitHandlers(STEP_TIMEOUT);
    }
    List<Thread> fetching = fetchers.stream().map(fetcher -> fetcher.thread).toList();
    if (Threads.join(fetching, STEP_TIMEOUT) && !pool.awaitAcknowledgements(FULL_BROKER_TIMEOUT)) {
      acknowledgers.forEach(Acknowledger::stopWaitingForRoom);
      pool.awaitAcknowledgements(STEP_TIMEOUT);
    }
    fetching.forEach(Thread::interrupt);
    acknowledgers.forEach(Acknowledger::stop);
    Threads.join(
        acknowledgers.stream().map(acknowledger -> acknowledger.thread).toList(), STEP_TIMEOUT);
    executor.close();
  }

  private boolean awaitHandlers() {
    long startNanos = System.nanoTime();
    while (true) {
      checkExecutor();
      Duration left = shutdownGrace.minusNanos(System.nanoTime() - startNanos);
      if (left.compareTo(CHECK_PERIOD) <= 0) {
        return pool.awaitHandlers(left);
      }
      if (pool.awaitHandlers(CHECK_PERIOD)) {
        return true;
      }
    }
  }
}
