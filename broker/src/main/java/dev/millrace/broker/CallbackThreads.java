package dev.millrace.broker;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.thread.Daemons;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** The only threads that run users' code. They start on demand and end when idle. */
final class CallbackThreads {
  private static final int IDLE_SECONDS = 10;
  private static final int MIN_FUTURE_THREADS = 4;
  private static final long CLOSE_WAIT_MILLIS = 5_000;

  private final Set<Thread> threads = ConcurrentHashMap.newKeySet();
  private final ThreadPoolExecutor futures;
  private final ThreadPoolExecutor listeners;

  CallbackThreads() {
    int futureThreads = Math.max(MIN_FUTURE_THREADS, Runtime.getRuntime().availableProcessors());
    futures = pool(futureThreads, futureThreads, new LinkedBlockingQueue<>());
    futures.allowCoreThreadTimeOut(true);
    listeners = pool(0, Integer.MAX_VALUE, new SynchronousQueue<>());
  }

  /** A few threads, shared by all futures. */
  Executor futures() {
    return futures;
  }

  /** A thread for each subscription that has messages, so a slow listener holds up no other. */
  Executor listeners() {
    return listeners;
  }

  /** Lets the queued callbacks finish, waiting a few seconds at most for each thread. */
  void close() {
    futures.shutdown();
    listeners.shutdown();
    try {
      for (Thread thread : threads) {
        if (thread != Thread.currentThread()) {
          thread.join(CLOSE_WAIT_MILLIS);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private ThreadPoolExecutor pool(int core, int max, BlockingQueue<Runnable> queue) {
    // A task is rejected only when it races with closing, after the broker's own threads have gone.
    return new ThreadPoolExecutor(
        core, max, IDLE_SECONDS, SECONDS, queue, this::newThread, (task, pool) -> task.run());
  }

  private Thread newThread(Runnable work) {
    threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
    Thread thread = Daemons.create("millrace-callback", work);
    threads.add(thread);
    return thread;
  }
}
