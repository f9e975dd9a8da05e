package dev.millrace.bench.spring;

import com.sun.management.OperatingSystemMXBean;
import com.zaxxer.hikari.HikariDataSource;
import dev.millrace.broker.Broker;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.server.RespServer;
import dev.millrace.spring.JobListener;
import dev.millrace.spring.internal.autoconfigure.MillraceAutoConfiguration;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import javax.sql.DataSource;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.FileSystemUtils;

/**
 * Prints the cost of a job that does nothing with and without the starter, and the time from a
 * commit to its job's listener. The arguments are the number of rounds and a JDBC URL.
 */
public final class StarterBenchmark {
  private static final int WARM_UP_ROUNDS = 3;
  private static final int COMMITS_PER_ROUND = 200;

  record Ping(int number) {}

  /** A handler that only counts its jobs. */
  static final class Counter {
    final Semaphore handled = new Semaphore(0);

    @JobListener("${queue}")
    void handle(Ping unused) {
      handled.release();
    }
  }

  private record Contender(String name, JobQueue<Ping> queue, Counter counter) {}

  private StarterBenchmark() {}

  public static void main(String[] args) throws Exception {
    int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 15;
    try (HikariDataSource database = new HikariDataSource()) {
      database.setJdbcUrl(args.length > 1 ? args[1] : "jdbc:h2:mem:bench");
      compareCosts(database, rounds);
      measureLatency(database, rounds);
    }
  }

  /** The broker is in memory and in this process, so that its work counts and no disk hides any. */
  private static void compareCosts(DataSource database, int rounds) throws InterruptedException {
    try (Broker broker = Broker.inMemory();
        RespServer server = RespServer.start(broker);
        JobClient bare = JobClient.connect(url(server));
        var plain = application(server, database, "starter", false);
        var observed = application(server, database, "observed", true)) {
      Contender client =
          new Contender("client alone", bare.queue("bare", Ping.class), new Counter());
      client.queue().worker(job -> client.counter().handle(job.payload())).start();
      List<Contender> all =
          List.of(client, contender("starter", plain), contender("starter with metrics", observed));
      compare("one add at a time", all, rounds, 5_000, 1);
      compare("1,000 adds at a time", all, rounds, 100_000, 1_000);
    }
  }

  private static void compare(String title, List<Contender> all, int rounds, int jobs, int window)
      throws InterruptedException {
    double[][] micros = new double[all.size()][rounds];
    for (int round = -WARM_UP_ROUNDS; round < rounds; round++) {
      for (int turn = 0; turn < all.size(); turn++) {
        int index = Math.floorMod(round + turn, all.size());
        micros[index][Math.max(0, round)] = cpuMicrosPerJob(all.get(index), jobs, window);
      }
    }
    System.out.printf("CPU time of a no-op job, %s (median of %d rounds)%n", title, rounds);
    for (int i = 0; i < all.size(); i++) {
      double median = quantile(micros[i], 0.5);
      double extra = 100 * (median / quantile(micros[0], 0.5) - 1);
      System.out.printf("  %-22s %7.2f us %+6.1f%%%n", all.get(i).name(), median, extra);
    }
  }

  private static double cpuMicrosPerJob(Contender contender, int jobs, int window)
      throws InterruptedException {
    var system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    long startNanos = system.getProcessCpuTime();
    for (int i = 1; i <= jobs; i++) {
      if (i % window == 0) {
        contender.queue().add(new Ping(i));
      } else {
        var unused = contender.queue().addAsync(new Ping(i), JobOptions.defaults());
      }
    }
    contender.counter().handled.acquire(jobs);
    return (system.getProcessCpuTime() - startNanos) / 1e3 / jobs;
  }

  /** The time includes the broker's two forced writes, for the add and for the take. */
  private static void measureLatency(DataSource database, int rounds) throws Exception {
    Path directory = Files.createTempDirectory("millrace-bench");
    try (Broker broker = Broker.open(directory);
        RespServer server = RespServer.start(broker);
        var context = application(server, database, "outbox", true)) {
      Contender app = contender("outbox", context);
      TransactionTemplate transactions =
          new TransactionTemplate(new JdbcTransactionManager(database));
      double[] millis = new double[rounds * COMMITS_PER_ROUND];
      for (int i = -WARM_UP_ROUNDS * COMMITS_PER_ROUND; i < millis.length; i++) {
        CommitTime commit = new CommitTime();
        transactions.executeWithoutResult(
            unused -> {
              TransactionSynchronizationManager.registerSynchronization(commit);
              app.queue().add(new Ping(0));
            });
        app.counter().handled.acquire();
        millis[Math.max(0, i)] = (System.nanoTime() - commit.nanos) / 1e6;
      }
      System.out.printf(
          "From a commit to its listener, on a durable server: median %.2f ms, 99th percentile %.2f ms%n",
          quantile(millis, 0.5), quantile(millis, 0.99));
    } finally {
      FileSystemUtils.deleteRecursively(directory);
    }
  }

  /** It is registered first, so it runs before the outbox hears of the commit. */
  private static final class CommitTime implements TransactionSynchronization {
    long nanos;

    @Override
    public void afterCommit() {
      nanos = System.nanoTime();
    }
  }

  private static AnnotationConfigApplicationContext application(
      RespServer server, DataSource database, String queue, boolean withMetrics) {
    var context = new AnnotationConfigApplicationContext();
    Map<String, Object> properties = Map.of("millrace.url", url(server), "queue", queue);
    context
        .getEnvironment()
        .getPropertySources()
        .addFirst(new MapPropertySource("bench", properties));
    context.getBeanFactory().registerSingleton("dataSource", database);
    if (withMetrics) {
      ObservationRegistry observations = ObservationRegistry.create();
      observations
          .observationConfig()
          .observationHandler(new DefaultMeterObservationHandler(new SimpleMeterRegistry()));
      context.getBeanFactory().registerSingleton("observations", observations);
    }
    context.register(Counter.class, MillraceAutoConfiguration.class);
    context.refresh();
    return context;
  }

  private static Contender contender(String name, AnnotationConfigApplicationContext context) {
    String queue = context.getEnvironment().getRequiredProperty("queue");
    return new Contender(
        name,
        context.getBean(JobClient.class).queue(queue, Ping.class),
        context.getBean(Counter.class));
  }

  private static String url(RespServer server) {
    return "redis://127.0.0.1:" + server.port();
  }

  private static double quantile(double[] values, double share) {
    return Arrays.stream(values).sorted().toArray()[(int) (values.length * share)];
  }
}
