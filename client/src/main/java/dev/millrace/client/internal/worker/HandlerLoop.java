package dev.millrace.client.internal.worker;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task on the worker's executor, which calls the handler on batch after batch while jobs are
 * ready. A worker has at most as many as its concurrency.
 */
public final class HandlerLoop implements Runnable {
  /**
   * Marks a thread while it runs a loop. It is static because a handler may add jobs through any
   * client.
   */
  private static final ThreadLocal<HandlerLoop> RUNNING = new ThreadLocal<>();

  // Changed under the pool's lock, and once the loop has begun only by its own thread.
  List<Delivery> batch;
  @Nullable Thread thread;

  /** How many checks have found it waiting in the executor. */
  int checksWaited;

  private final WorkerPool pool;
  private final HandlerInvoker invoker;

  HandlerLoop(WorkerPool pool, HandlerInvoker invoker, List<Delivery> firstBatch) {
    this.pool = pool;
    this.invoker = invoker;
    this.batch = firstBatch;
  }

  /** Whether the caller is a handler, of any worker. */
  public static boolean isHandlerThread() {
    return RUNNING.get() != null;
  }

  /** Whether the caller is a handler of the queue that has this key. */
  public static boolean isHandlerOf(String key) {
    HandlerLoop loop = RUNNING.get();
    return loop != null && loop.batch.get(0).partition.queue.keys().contains(key);
  }

  @Override
  public void run() {
    if (pool.begin(this)) {
      RUNNING.set(this);
      try {
        handleWhileReady();
      } finally {
        RUNNING.remove();
        pool.end(this);
      }
    }
  }

  boolean isLost() {
    return batch.stream().allMatch(Delivery::isLost);
  }

  private void handleWhileReady() {
    long startNanos = System.nanoTime();
    boolean more = true;
    while (more && invoker.call(batch)) {
      long payloadBytes = 0;
      for (int i = 0; i < batch.size(); i++) {
        payloadBytes += batch.get(i).payload().length;
      }
      long endNanos = System.nanoTime();
      more = pool.advance(this, startNanos, endNanos, payloadBytes);
      startNanos = endNanos;
    }
  }
}
