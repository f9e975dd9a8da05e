package dev.millrace.client;

import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/** Where a worker's handlers run: on the user's executor, or else on threads of its own. */
final class HandlerExecutor implements Executor {
  private final Executor executor;
  private final @Nullable ExecutorService own;

  HandlerExecutor(String queue, @Nullable Executor chosen) {
    if (chosen == null) {
      own = Executors.newCachedThreadPool(lane -> Threads.create("handler", queue, lane));
      executor = own;
    } else {
      own = null;
      executor = chosen;
    }
  }

  @Override
  public void execute(Runnable task) {
    executor.execute(task);
  }

  /** Whether it says that it will never take a task again. */
  boolean isShutDown() {
    try {
      return executor instanceof ExecutorService service && service.isShutdown();
    } catch (Throwable e) {
      // An application server's executors forbid the question.
      return false;
    }
  }

  /**
   * As {@link #isShutDown}, but tries an empty task on one that cannot say, such as Spring's. It is
   * for a handler's thread that has been interrupted, and may leave it so.
   */
  boolean seemsShutDown() {
    if (executor instanceof ExecutorService) {
      return isShutDown();
    }
    // An executor that waits for a free thread could otherwise wait for this very one.
    Thread.currentThread().interrupt();
    try {
      executor.execute(() -> {});
      return false;
    } catch (Throwable refusal) {
      return refusal instanceof RejectedExecutionException;
    }
  }

  void close() {
    if (own != null) {
      own.shutdown();
    }
  }
}
