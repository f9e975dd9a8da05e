package dev.millrace.spring.internal.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The properties under {@code millrace}. Editors show the text of each parameter.
 *
 * @param enabled Whether the starter does anything.
 * @param url URL of a server, or of one or more nodes of a cluster, such as redis://localhost:6379.
 *     It takes precedence over an embedded broker.
 * @param queues Settings of single queues, by the queue's name.
 */
@ConfigurationProperties(prefix = "millrace", ignoreUnknownFields = false)
public record MillraceProperties(
    @DefaultValue("true") boolean enabled,
    @Nullable String url,
    @DefaultValue Embedded embedded,
    @DefaultValue Listener listener,
    @DefaultValue Outbox outbox,
    @DefaultValue Map<String, Queue> queues) {

  /**
   * A broker inside the application.
   *
   * @param dir Directory in which a broker inside the application keeps its data.
   * @param port Port on which that broker serves Redis clients, or 0 for a free one. By default it
   *     serves none.
   * @param dashboardPort Port of that broker's dashboard, or 0 for a free one. By default it has
   *     none.
   * @param config Settings of that broker, by their names in millrace.conf, such as maxmemory.
   */
  public record Embedded(
      @Nullable Path dir,
      @Nullable Integer port,
      @Nullable Integer dashboardPort,
      @DefaultValue Map<String, String> config) {}

  /**
   * The workers of all annotated methods.
   *
   * @param enabled Whether this instance works jobs. It adds jobs and sets schedules either way.
   * @param concurrency How many calls of each method may run at once.
   * @param virtualThreads Whether methods run on virtual threads, which need Java 21. By default it
   *     follows spring.threads.virtual.enabled.
   * @param batchSize The most jobs that a method with a List parameter gets in one call.
   * @param lease How long the jobs of a dead instance wait before they are delivered again.
   * @param shutdownGrace How long a shutdown waits for running methods before it interrupts them.
   * @param maxPrefetch The most jobs that a worker takes before a call is free for them.
   */
  public record Listener(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("1") int concurrency,
      @Nullable Boolean virtualThreads,
      @DefaultValue("100") int batchSize,
      @DefaultValue("30s") Duration lease,
      @DefaultValue("30s") Duration shutdownGrace,
      @DefaultValue("2000") int maxPrefetch) {}

  /**
   * The table through which jobs that are added in a database transaction are sent.
   *
   * @param enabled Whether a job that is added in a database transaction is sent only if that
   *     commits. Otherwise it is sent at once.
   * @param dataSource Name of the DataSource bean. By default it is the only or primary one.
   * @param table Name of the table, which may have a schema.
   * @param createTable Whether the table is created at the start if it is missing.
   * @param pollInterval How often the table is searched for what a crash or an outage has left.
   */
  public record Outbox(
      @DefaultValue("true") boolean enabled,
      @Nullable String dataSource,
      @DefaultValue("millrace_outbox") String table,
      @DefaultValue("true") boolean createTable,
      @DefaultValue("1s") Duration pollInterval) {}

  /**
   * One queue. What is not set follows {@link Listener}, or stays as the broker has it.
   *
   * @param enabled Whether this instance works the queue's jobs.
   * @param concurrency How many calls of the queue's method may run at once in this instance.
   * @param virtualThreads Whether the queue's method runs on virtual threads.
   * @param batchSize The most jobs that the queue's method gets in one call.
   * @param partitions Makes it a sharded queue with this many partitions.
   * @param attempts How often a job is tried, unless it has a number of its own.
   * @param backoff The pause after a job's first failed attempt.
   * @param exponentialBackoff Whether that pause doubles with each further failure.
   * @param maxBackoff The longest pause.
   * @param timeout The longest that one attempt may run.
   * @param haltGroups Whether a job that fails for good halts its group until it is retried or
   *     removed.
   * @param config Other settings of the queue, by their names in QUEUE.CONFIG, such as rate-limit.
   */
  public record Queue(
      @Nullable Boolean enabled,
      @Nullable Integer concurrency,
      @Nullable Boolean virtualThreads,
      @Nullable Integer batchSize,
      @Nullable Integer partitions,
      @Nullable Integer attempts,
      @Nullable Duration backoff,
      @DefaultValue("true") boolean exponentialBackoff,
      @Nullable Duration maxBackoff,
      @Nullable Duration timeout,
      @Nullable Boolean haltGroups,
      @DefaultValue Map<String, String> config) {
    private static final Queue UNSET =
        new Queue(null, null, null, null, null, null, null, true, null, null, null, Map.of());
  }

  public Queue queue(String name) {
    return queues.getOrDefault(name, Queue.UNSET);
  }

  /** Leaves out the URL and the broker's settings, which may hold passwords. */
  @Override
  public String toString() {
    return "MillraceProperties[" + listener + ", " + queues + "]";
  }
}
