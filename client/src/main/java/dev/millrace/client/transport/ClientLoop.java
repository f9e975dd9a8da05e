package dev.millrace.client.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The one thread that makes, watches and closes a transport's connections. It never waits. */
final class ClientLoop implements Executor {
  private static final long CLOSE_MILLIS = 2000;

  private final ScheduledThreadPoolExecutor executor =
      new ScheduledThreadPoolExecutor(1, this::newThread, new ThreadPoolExecutor.DiscardPolicy());
  private volatile @Nullable Thread thread;

  ClientLoop() {
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Once the loop has stopped, this does nothing. */
  @Override
  public void execute(Runnable task) {
    executor.execute(guarded(task));
  }

  void after(long millis, Runnable task) {
    var unused = executor.schedule(guarded(task), millis, MILLISECONDS);
  }

  void every(long millis, Runnable task) {
    var unused = executor.scheduleWithFixedDelay(guarded(task), millis, millis, MILLISECONDS);
  }

  boolean isCurrentThread() {
    return Thread.currentThread().equals(thread);
  }

  /** Runs the tasks that it has been given, and then this one. */
  void stopAfter(Runnable last) {
    execute(last);
    executor.shutdown();
    try {
      boolean unused = executor.awaitTermination(CLOSE_MILLIS, MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Thread newThread(Runnable body) {
    Thread made = new Thread(body, "millrace-client");
    made.setDaemon(true);
    thread = made;
    return made;
  }

  /** The executor would hide a failure, and end a periodic task for good. */
  private static Runnable guarded(Runnable task) {
    return () -> {
      try {
        task.run();
      } catch (Throwable e) {
        LoggerFactory.getLogger(ClientLoop.class).error("A step of the client failed", e);
      }
    };
  }
}
