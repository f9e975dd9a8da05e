package dev.millrace.client;

import dev.millrace.client.internal.support.OutageReporter;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.internal.worker.ErrorNotifier;
import dev.millrace.client.internal.worker.JobSource;
import dev.millrace.client.internal.worker.WorkerSettings;
import dev.millrace.client.internal.worker.WorkerThreads;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Takes jobs from one queue, or from every partition of one, and runs a handler on them, until it
 * is closed. It can start before the broker, and outlasts its restarts.
 */
public final class Worker<T> implements AutoCloseable {
  private final JobQueue<T> queue;
  private final WorkerSettings settings;
  private final ErrorNotifier errors;
  private final Thread supervisor;
  private final CountDownLatch closing = new CountDownLatch(1);
  private final CountDownLatch closed = new CountDownLatch(1);
  private final BackgroundTask task =
      new BackgroundTask(true, this::beginClose, this::close, this::ownsCurrentThread);

  /** Null until the queue's keys are known. It is set under this object's lock. */
  private volatile @Nullable WorkerThreads threads;

  Worker(JobQueue<T> queue, WorkerSettings settings) {
    this.queue = queue;
    this.settings = settings;
    errors = new ErrorNotifier(queue.name(), settings.errorListener());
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
    queue.client.register(task);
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
  public synchronized void beginClose() {
    closing.countDown();
    WorkerThreads running = threads;
    if (running != null) {
      running.beginClose();
    } else {
      supervisor.interrupt();
    }
  }

  private boolean ownsCurrentThread() {
    WorkerThreads running = threads;
    return running != null && running.includeCurrentThread();
  }

  private synchronized void prepare() {
    if (closing.getCount() > 0) {
      JobSource source = new JobSource(queue.client.transport, queue.name(), queue.keys());
      String holder =
          hostName() + ":" + ProcessHandle.current().pid() + ":" + queue.client.ids.next();
      threads = new WorkerThreads(source, settings, holder, errors);
    }
  }

  private void supervise() {
    try {
      if (threads == null) {
        Threads.retry(
            closing,
            new OutageReporter("find the partitions of", queue.name(), errors),
            () -> {
              queue.keys();
              prepare();
            });
      }
      WorkerThreads running = threads;
      if (running != null) {
        running.run();
      }
    } finally {
      errors.close();
      queue.client.unregister(task);
      closed.countDown();
    }
  }
}
