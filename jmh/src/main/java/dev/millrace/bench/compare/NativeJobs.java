package dev.millrace.bench.compare;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.Broker;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.Worker;
import dev.millrace.client.WorkerBuilder;
import dev.millrace.client.transport.InProcessTransport;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;

/** No-op jobs, added, worked and acknowledged: here by the Java client, on the peers by BullMQ. */
record NativeJobs(Reach reach, Pace pace) implements Workload {
  static final Task TASK = new Task(7, "resize");

  private static final int BATCH = 1_000;
  private static final int BULLMQ_JOBS = 20_000;

  enum Reach {
    LOOPBACK,
    IN_PROCESS
  }

  /** The same payload as BullMQ gets. */
  record Task(int user, String action) {}

  @Override
  public String name() {
    return "jobs/" + (reach == Reach.LOOPBACK ? "loopback/" : "in-process/") + pace.label();
  }

  @Override
  public List<Storage> storages() {
    return List.of(reach == Reach.LOOPBACK ? Storage.EVERYSEC : Storage.MEMORY);
  }

  @Override
  public int warmUps() {
    return 1;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    if (server.product != Product.MILLRACE) {
      return List.of(Figure.rate("jobs", BullMq.load(server, pace.label(), BULLMQ_JOBS)));
    }
    try (Broker broker = Broker.inMemory();
        JobClient client =
            reach == Reach.LOOPBACK
                ? JobClient.connect(server.url())
                : JobClient.on(new InProcessTransport(broker))) {
      return List.of(Figure.rate("jobs", load(client.queue("load", Task.class))));
    }
  }

  private double load(JobQueue<Task> queue) throws InterruptedException {
    boolean batched = pace == Pace.BATCHED;
    int jobs = batched ? 2_000_000 : 50_000;
    CountDownLatch handled = new CountDownLatch(jobs);
    WorkerBuilder<Task> builder = queue.worker(job -> handled.countDown());
    List<Task> batch = Collections.nCopies(BATCH, TASK);
    long start = System.nanoTime();
    try (Worker<Task> unused = (batched ? builder : builder.maxPrefetch(0)).start()) {
      for (int added = 0; added < jobs; added += batched ? BATCH : 1) {
        if (batched) {
          queue.addAll(batch);
        } else {
          queue.add(TASK);
        }
      }
      handled.await();
    }
    double perSecond = jobs * 1e9 / (double) (System.nanoTime() - start);
    Map<JobState, Long> counts = queue.counts();
    if (counts.values().stream().mapToLong(count -> count).sum()
        != requireNonNull(counts.get(JobState.COMPLETED))) {
      throw new IllegalStateException("not every job was acknowledged: " + counts);
    }
    return perSecond;
  }
}
