package dev.millrace.client.internal.worker;

import dev.millrace.client.internal.support.Threads;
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
      own = Executors.newCachedThreadPool(loop -> Threads.create("handler", queue, loop));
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
   * As {@link #isShutDown}, but an executor with no such method, such as Spring's, is tested with
   * an empty task. Call it only on a handler's thread that has been interrupted, as it may set the
   * interrupt.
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
