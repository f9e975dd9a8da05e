package dev.millrace.bench.compare;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;

/**
 * A lightly used queue beside a busy one. It adds jobs at a fixed pace, whether or not the earlier
 * ones are done, and times each from its add to its handler.
 */
final class NeighbourQueue implements AutoCloseable {
  private static final long PERIOD_MILLIS = 10;

  private final Queue<Long> delaysNanos = new ConcurrentLinkedQueue<>();
  private final ScheduledExecutorService pace = Executors.newSingleThreadScheduledExecutor();
  private final JobClient client;

  NeighbourQueue(Server server) {
    client = JobClient.connect(server.url());
    JobQueue<Long> queue = client.queue("neighbour", Long.class);
    queue.worker(job -> delaysNanos.add(System.nanoTime() - job.payload())).start();
    var unused =
        pace.scheduleAtFixedRate(
            () -> {
              var unusedId = queue.addAsync(System.nanoTime(), JobOptions.defaults());
            },
            0,
            PERIOD_MILLIS,
            MILLISECONDS);
  }

  /** The p99 of the jobs since the last call. */
  double takeP99Millis() {
    long[] sorted = delaysNanos.stream().mapToLong(nanos -> nanos).sorted().toArray();
    delaysNanos.clear();
    return sorted[sorted.length * 99 / 100] / 1e6;
  }

  @Override
  public void close() {
    pace.shutdownNow();
    client.close();
  }
}
