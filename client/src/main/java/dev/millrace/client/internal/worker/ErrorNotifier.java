package dev.millrace.client.internal.worker;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.client.internal.support.Failures;
import dev.millrace.client.internal.support.Threads;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Calls a worker's error listener on a thread of its own, so that it can hold up no lease. */
public final class ErrorNotifier implements Consumer<Throwable> {
  /** Bounds the backlog of a listener that is stuck. An error that is dropped has been logged. */
  private static final int MAX_WAITING = 100;

  private final @Nullable Consumer<Throwable> listener;
  private final ThreadPoolExecutor thread;

  public ErrorNotifier(String queue, @Nullable Consumer<Throwable> listener) {
    this.listener = listener;
    thread =
        new ThreadPoolExecutor(
            0,
            1,
            1,
            SECONDS,
            new LinkedBlockingQueue<>(MAX_WAITING),
            body -> Threads.create("errors", queue, body),
            new ThreadPoolExecutor.DiscardPolicy());
  }

  @Override
  public void accept(Throwable error) {
    if (listener != null) {
      thread.execute(() -> tell(listener, error));
    }
  }

  /** Reports that have been made are still delivered. */
  public void close() {
    thread.shutdown();
  }

  private static void tell(Consumer<Throwable> listener, Throwable error) {
    try {
      listener.accept(error);
    } catch (Throwable e) {
      Failures.warn(WorkerLog.get(), "A worker's error listener failed", e);
    }
  }
}
