package dev.millrace.bench.compare;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.client.NewJob;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * How long after its time a delayed job reaches a Java worker's handler, beside a large backlog.
 */
record JobLateness(Backlog backlog) implements Workload {
  private static final int DUE_JOBS = 1_000;
  private static final int SPACING_MILLIS = 3;
  private static final int LEAD_MILLIS = 500;
  private static final int GROUP_COUNT = 100_000;
  private static final JobOptions DEFAULTS = JobOptions.defaults();

  enum Backlog {
    /** A million jobs that are due in hours. */
    DELAYED,
    /** 100,000 groups, each with one job held elsewhere and one waiting behind it. */
    GROUPS
  }

  @Override
  public String name() {
    return "jobs/lateness/" + backlog.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public List<Product> products() {
    return List.of(Product.MILLRACE);
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    BlockingQueue<Double> lateMillis = new LinkedBlockingQueue<>();
    try (JobClient client = JobClient.connect(server.url())) {
      JobQueue<Long> queue = client.queue("load", Long.class);
      fill(queue, server);
      queue
          .worker(job -> lateMillis.add(Lateness.millisSince(job.payload())))
          .concurrency(4)
          .start();
      // This JVM's own garbage from filling is not the broker's lateness.
      System.gc();
      long firstMillis = System.currentTimeMillis() + LEAD_MILLIS;
      queue.addJobs(
          IntStream.range(0, DUE_JOBS)
              .mapToObj(i -> dueAt(firstMillis + (long) i * SPACING_MILLIS))
              .toList());
      double[] all = new double[DUE_JOBS];
      for (int i = 0; i < DUE_JOBS; i++) {
        all[i] = lateMillis.take();
      }
      return Lateness.figures(all);
    }
  }

  private NewJob<Long> dueAt(long millis) {
    JobOptions options = DEFAULTS.at(Instant.ofEpochMilli(millis));
    return new NewJob<>(
        millis, backlog == Backlog.GROUPS ? options.group("due:" + millis) : options);
  }

  private void fill(JobQueue<Long> queue, Server server) throws IOException {
    if (backlog == Backlog.DELAYED) {
      add(queue, 1_000_000, i -> DEFAULTS.delay(Duration.ofSeconds(10_000 + i % 9_973)));
      return;
    }
    add(queue, 2 * GROUP_COUNT, i -> DEFAULTS.group("busy:" + i % GROUP_COUNT));
    try (Connection holder = server.connect()) {
      for (int held = 0; held < GROUP_COUNT; held += 1_000) {
        holder.call("JOB.TAKE", queue.name(), "COUNT", "1000", "LEASE", "3600000");
      }
    }
  }

  private static void add(JobQueue<Long> queue, int jobs, IntFunction<JobOptions> options) {
    queue.addJobs(
        IntStream.range(0, jobs).mapToObj(i -> new NewJob<>(0L, options.apply(i))).toList());
  }
}
