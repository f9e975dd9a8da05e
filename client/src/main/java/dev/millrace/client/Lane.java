package dev.millrace.client;

import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One of a worker's concurrent calls: it handles batch after batch while jobs are ready. */
final class Lane<T> implements Runnable {
  // Changed under the bench's lock, and only by the lane's own thread.
  List<Job<T>> batch;
  @Nullable Thread thread;

  private final Bench<T> bench;
  private final BatchHandler<T> handler;

  Lane(Bench<T> bench, BatchHandler<T> handler, List<Job<T>> firstBatch) {
    this.bench = bench;
    this.handler = handler;
    this.batch = firstBatch;
  }

  @Override
  public void run() {
    bench.begin(this);
    long startNanos = System.nanoTime();
    boolean more = true;
    while (more) {
      Throwable failure = handle();
      long payloadBytes = 0;
      for (int i = 0; i < batch.size(); i++) {
        batch.get(i).conclude(failure);
        payloadBytes += batch.get(i).payloadBytes();
      }
      long endNanos = System.nanoTime();
      more = bench.advance(this, startNanos, endNanos, payloadBytes);
      startNanos = endNanos;
    }
  }

  boolean isLost() {
    return batch.stream().allMatch(Job::isLost);
  }

  private @Nullable Throwable handle() {
    try {
      List<Job<T>> usable =
          batch.size() == 1
              ? (isUsable(batch.get(0)) ? batch : List.of())
              : batch.stream().filter(Lane::isUsable).toList();
      if (!usable.isEmpty()) {
        handler.handle(usable);
      }
      return null;
    } catch (Throwable failure) {
      if (!isLost()) {
        LoggerFactory.getLogger(Worker.class)
            .warn("The handler failed on {}", batch.get(0), failure);
      }
      return failure;
    }
  }

  private static boolean isUsable(Job<?> job) {
    return !job.isLost() && job.parse();
  }
}
