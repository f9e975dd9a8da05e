package dev.millrace.client;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** One of a worker's concurrent calls: it handles batch after batch while jobs are ready. */
final class Lane<T> implements Runnable {
  /**
   * It is static because a handler may add jobs through any client. It is set only during a run.
   */
  private static final ThreadLocal<Lane<?>> RUNNING = new ThreadLocal<>();

  // Changed under the bench's lock, and once the lane has begun only by its own thread.
  List<Job<T>> batch;
  @Nullable Thread thread;

  /** How many checks have found it waiting in the executor. */
  int checksWaited;

  private final Bench<T> bench;
  private final HandlerCalls<T> calls;

  Lane(Bench<T> bench, HandlerCalls<T> calls, List<Job<T>> firstBatch) {
    this.bench = bench;
    this.calls = calls;
    this.batch = firstBatch;
  }

  /** Whether the caller is a handler, of any worker. */
  static boolean isHandlerThread() {
    return RUNNING.get() != null;
  }

  @Override
  public void run() {
    if (bench.begin(this)) {
      RUNNING.set(this);
      try {
        handleWhileReady();
      } finally {
        RUNNING.remove();
        bench.end(this);
      }
    }
  }

  boolean isLost() {
    return batch.stream().allMatch(Job::isLost);
  }

  private void handleWhileReady() {
    long startNanos = System.nanoTime();
    boolean more = true;
    while (more && calls.call(batch)) {
      long payloadBytes = 0;
      for (int i = 0; i < batch.size(); i++) {
        payloadBytes += batch.get(i).payloadBytes();
      }
      long endNanos = System.nanoTime();
      more = bench.advance(this, startNanos, endNanos, payloadBytes);
      startNanos = endNanos;
    }
  }
}
