package dev.millrace.bench.compare;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * The median time from the call that adds a job until an idle worker's handler has it, over
 * loopback: here with the Java client, on the peers with BullMQ.
 */
final class JobStart implements Workload {
  private static final int JOBS = 1_000;
  private static final long IDLE_MILLIS = 2;

  @Override
  public String name() {
    return "jobs/start";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.EVERYSEC, Storage.ALWAYS);
  }

  @Override
  public int warmUps() {
    return 2;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    double millis =
        server.product == Product.MILLRACE
            ? medianMillis(server)
            : BullMq.load(server, "start", JOBS);
    return List.of(Figure.cost("median", "ms", millis));
  }

  private static double medianMillis(Server server) throws InterruptedException {
    BlockingQueue<Long> startNanos = new LinkedBlockingQueue<>();
    long[] nanos = new long[JOBS];
    try (JobClient client = JobClient.connect(server.url())) {
      JobQueue<NativeJobs.Task> queue = client.queue("load", NativeJobs.Task.class);
      queue.worker(job -> startNanos.add(System.nanoTime())).start();
      for (int i = 0; i < JOBS; i++) {
        Thread.sleep(IDLE_MILLIS);
        long before = System.nanoTime();
        queue.add(NativeJobs.TASK);
        nanos[i] = startNanos.take() - before;
      }
    }
    Arrays.sort(nanos);
    return nanos[JOBS / 2] / 1e6;
  }
}
