package dev.millrace.client;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.internal.worker.WorkerSettings;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Describes a {@link Worker}. */
public final class WorkerBuilder<T> {
  private static final Duration MIN_LEASE = Duration.ofSeconds(1);

  private final JobQueue<T> queue;
  private final int batchSize;
  private final BatchHandler<T> handler;
  private int concurrency = 1;
  private int maxPrefetch = 2 * Batches.MAX_JOBS;
  private Duration lease = Duration.ofSeconds(30);
  private Duration shutdownGrace = Duration.ofSeconds(30);
  private Duration stall = Duration.ofMillis(250);
  private @Nullable Executor executor;
  private @Nullable Consumer<Throwable> errorListener;

  WorkerBuilder(JobQueue<T> queue, int batchSize, BatchHandler<T> handler) {
    this.queue = queue;
    this.batchSize = atLeast(1, batchSize, "the batch size");
    this.handler = handler;
  }

  /** How many calls of the handler may run at once. The default is 1. */
  public WorkerBuilder<T> concurrency(int concurrency) {
    this.concurrency = atLeast(1, concurrency, "the concurrency");
    return this;
  }

  /**
   * Where handlers run, such as {@code Executors.newVirtualThreadPerTaskExecutor()}. If it shuts
   * down first, the worker closes, and hands back the jobs that were interrupted or not begun. By
   * default the worker has threads of its own.
   */
  public WorkerBuilder<T> executor(Executor executor) {
    this.executor = executor;
    return this;
  }

  /**
   * How long the jobs of a dead worker stay with it. A live worker renews its leases. The default
   * is 30 seconds, and the least 1.
   */
  public WorkerBuilder<T> lease(Duration lease) {
    if (lease.compareTo(MIN_LEASE) < 0) {
      throw new IllegalArgumentException("the lease must be at least 1 second, not " + lease);
    }
    this.lease = lease;
    return this;
  }

  /**
   * The most jobs that the worker takes ahead of its handlers. It takes only what they get through
   * in about 10 ms, so none if they are slow. The default is 2,000.
   */
  public WorkerBuilder<T> maxPrefetch(int jobs) {
    this.maxPrefetch = atLeast(0, jobs, "the prefetch");
    return this;
  }

  /** How long closing waits for running handlers before it interrupts them. The default is 30 s. */
  public WorkerBuilder<T> shutdownGrace(Duration grace) {
    this.shutdownGrace = grace;
    return this;
  }

  /**
   * Is told of the worker's own troubles, such as a broker that is down or full, once for each
   * spell. The worker logs them too, and carries on. What a handler throws goes to its job instead.
   */
  public WorkerBuilder<T> onError(Consumer<Throwable> listener) {
    errorListener = listener;
    return this;
  }

  /** How long a silent partition keeps room from the others. */
  WorkerBuilder<T> stallAfter(Duration silence) {
    stall = silence;
    return this;
  }

  /** Starts a worker, which keeps the JVM alive until it is closed. */
  public Worker<T> start() {
    WorkerSettings settings =
        new WorkerSettings(
            new TypedHandler<>(queue, handler),
            batchSize,
            concurrency,
            maxPrefetch,
            lease,
            shutdownGrace,
            stall,
            executor,
            errorListener);
    return new Worker<>(queue, settings).start();
  }

  private static int atLeast(int least, int value, String what) {
    if (value < least) {
      throw new IllegalArgumentException(what + " must be at least " + least + ", not " + value);
    }
    return value;
  }
}
