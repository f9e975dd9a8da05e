package dev.millrace.client;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Takes jobs from one queue, or from every partition of one, and runs a handler on them, until it
 * is closed. It outlasts restarts of the broker.
 */
public final class Worker<T> extends Background {
  /** For each step of closing that the broker, or an interrupted handler, could hold up. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private final JobQueue<T> queue;
  private final Bench<T> bench;
  private final List<Taker<T>> takers;
  private final List<Keeper<T>> keepers;
  private final ExecutorService ownThreads;
  private final Thread closer;
  private final Duration shutdownGrace;
  private final AtomicBoolean closing = new AtomicBoolean();
  private final CountDownLatch closed = new CountDownLatch(1);

  Worker(
      JobQueue<T> queue,
      Bench<T> bench,
      @Nullable Executor executor,
      Duration lease,
      Duration shutdownGrace) {
    this.queue = queue;
    this.bench = bench;
    this.shutdownGrace = shutdownGrace;
    ownThreads =
        Executors.newCachedThreadPool(lane -> Threads.create("handler", queue.name(), lane));
    Executor handlers = Objects.requireNonNullElse(executor, ownThreads);
    String holder =
        hostName() + ":" + ProcessHandle.current().pid() + ":" + queue.client.ids.next();
    takers =
        bench.feeds.stream()
            .map(feed -> new Taker<>(feed, bench, handlers, lease, holder))
            .toList();
    keepers = bench.feeds.stream().map(feed -> new Keeper<>(feed, bench, lease)).toList();
    closer = Threads.create("closer", queue.name(), this::windDown);
  }

  /** The host's name, with which a worker's name in {@link JobDetails#holder} begins. */
  public static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      return "unknown-host";
    }
  }

  Worker<T> start() {
    queue.client.adopt(this);
    keepers.forEach(keeper -> keeper.thread.start());
    takers.forEach(taker -> taker.thread.start());
    return this;
  }

  /**
   * Stops taking jobs, hands back those not begun, and waits for running handlers and their
   * acknowledgements. Handlers that outlast the grace period are interrupted, and their jobs handed
   * back. Called from a handler, or on an interrupted thread, it does not wait.
   */
  @Override
  public void close() {
    beginClose();
    try {
      if (!bench.isHandlerThread()) {
        awaitClosed();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Waits until some other thread has closed the worker. */
  public void awaitClosed() throws InterruptedException {
    closed.await();
  }

  /** Does what {@link #close} does, without waiting. Once it returns, no further job begins. */
  @Override
  public void beginClose() {
    if (closing.compareAndSet(false, true)) {
      bench.close();
      closer.start();
    }
  }

  private void windDown() {
    try {
      takers.forEach(Taker::stop);
      if (!bench.awaitHandlers(shutdownGrace)) {
        bench.abandon();
        bench.awaitHandlers(PATIENCE);
      }
      List<Thread> taking = takers.stream().map(taker -> taker.thread).toList();
      if (Threads.join(taking, PATIENCE)) {
        bench.awaitAcknowledgements(PATIENCE);
      }
      taking.forEach(Thread::interrupt);
      keepers.forEach(Keeper::stop);
      Threads.join(keepers.stream().map(keeper -> keeper.thread).toList(), PATIENCE);
      ownThreads.shutdown();
      queue.client.forget(this);
    } finally {
      closed.countDown();
    }
  }
}
