package dev.millrace.client;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Takes jobs from one queue, or from every partition of one, and runs a handler on them, until it
 * is closed. It can start before the broker, and outlasts its restarts.
 */
public final class Worker<T> extends Background {
  private final JobQueue<T> queue;
  private final WorkerSettings<T> settings;
  private final ErrorReports errors;
  private final Thread supervisor;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final CountDownLatch closed = new CountDownLatch(1);

  /** Null until the queue's keys are known. It is set under this object's lock. */
  private volatile @Nullable WorkerThreads<T> threads;

  Worker(JobQueue<T> queue, WorkerSettings<T> settings) {
    this.queue = queue;
    this.settings = settings;
    errors = new ErrorReports(queue.name(), settings.errorListener());
    supervisor = Threads.create("worker", queue.name(), this::supervise);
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
    if (queue.partitions.keys.areKnown()) {
      prepare();
    }
    queue.client.adopt(this);
    supervisor.start();
    return this;
  }

  /**
   * Stops taking jobs, hands back those not begun, and waits for running handlers and their
   * acknowledgements. Handlers that outlast the grace period are interrupted, and their jobs handed
   * back. Called from one of the client's handlers or listeners, or on an interrupted thread, it
   * does not wait.
   */
  @Override
  public void close() {
    beginClose();
    if (queue.client.mayWait()) {
      Threads.await(closed);
    }
  }

  /** Waits until some other thread has closed the worker. */
  public void awaitClosed() throws InterruptedException {
    closed.await();
  }

  /** Does what {@link #close} does, without waiting. Once it returns, no further job begins. */
  @Override
  public synchronized void beginClose() {
    closing.countDown();
    WorkerThreads<T> running = threads;
    if (running != null) {
      running.beginClose();
    } else {
      supervisor.interrupt();
    }
  }

  @Override
  boolean ownsCurrentThread() {
    WorkerThreads<T> running = threads;
    return running != null && running.includeCurrentThread();
  }

  private synchronized void prepare() {
    if (closing.getCount() > 0) {
      threads = new WorkerThreads<>(queue, settings, errors);
    }
  }

  private void supervise() {
    try {
      if (threads == null) {
        Threads.retry(
            closing,
            new Outage("find the partitions of", queue.name(), errors),
            () -> {
              queue.keys();
              prepare();
            });
      }
      WorkerThreads<T> running = threads;
      if (running != null) {
        running.run();
      }
    } finally {
      errors.close();
      queue.client.forget(this);
      closed.countDown();
    }
  }
}
