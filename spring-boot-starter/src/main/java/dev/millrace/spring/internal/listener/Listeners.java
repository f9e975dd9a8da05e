package dev.millrace.spring.internal.listener;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import dev.millrace.client.Worker;
import dev.millrace.client.WorkerBuilder;
import dev.millrace.spring.internal.config.MillraceProperties;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.system.JavaVersion;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.Ordered;
import org.springframework.core.task.VirtualThreadTaskExecutor;

/**
 * Runs a worker for each annotated method. It is in the last phase of the context's life cycle, so
 * the workers start after all that they may use, and stop before it. It can be started again.
 */
public final class Listeners
    implements SmartInitializingSingleton,
        SmartLifecycle,
        DisposableBean,
        ApplicationListener<ContextClosedEvent>,
        Ordered {
  private final ConfigurableApplicationContext context;
  private final JobClient client;
  private final MillraceProperties properties;
  private final List<Worker<Object>> workers = new ArrayList<>();
  private List<WorkerBuilder<Object>> builders = List.of();
  private boolean running;
  private volatile @Nullable QueueSetup setup;

  public Listeners(
      ConfigurableApplicationContext context, JobClient client, MillraceProperties properties) {
    this.context = context;
    this.client = client;
    this.properties = properties;
  }

  /** The queues get their settings here, before a web server can bring requests that add jobs. */
  @Override
  public synchronized void afterSingletonsInstantiated() {
    List<Listener> listeners =
        ListenerScanner.scan(context.getBeanFactory(), context.getEnvironment());
    builders = listeners.stream().filter(this::isEnabled).map(this::describeWorker).toList();
    setup = QueueSetup.begin(client, properties, listeners);
  }

  /** Sends the settings of this key's queue, if the broker was down at the start and lacks them. */
  public void configureQueueOf(String key) {
    QueueSetup begun = setup;
    if (begun != null) {
      begun.configureQueueOf(key);
    }
  }

  @Override
  public synchronized void start() {
    if (!running) {
      running = true;
      builders.forEach(builder -> workers.add(builder.start()));
    }
  }

  /** Waits for running methods. Spring's timeout for a phase would cut their grace period short. */
  @Override
  public synchronized void stop() {
    workers.forEach(Worker::beginClose);
    workers.forEach(Worker::close);
    workers.clear();
    running = false;
  }

  @Override
  public synchronized boolean isRunning() {
    return running;
  }

  @Override
  public synchronized void destroy() {
    if (setup != null) {
      setup.cancel();
    }
  }

  /** Spring's executors refuse tasks from this event on, which comes before any phase stops. */
  @Override
  public void onApplicationEvent(ContextClosedEvent event) {
    if (event.getApplicationContext().equals(context)) {
      stop();
    }
  }

  @Override
  public int getOrder() {
    return HIGHEST_PRECEDENCE;
  }

  private boolean isEnabled(Listener listener) {
    return requireNonNullElse(
        properties.queue(listener.queue()).enabled(), properties.listener().enabled());
  }

  private WorkerBuilder<Object> describeWorker(Listener listener) {
    MillraceProperties.Listener all = properties.listener();
    MillraceProperties.Queue own = properties.queue(listener.queue());
    ListenerMethod method = listener.method();
    try {
      JobQueue<Object> queue = QueueSetup.open(client, listener.queue(), method.payloadType(), own);
      WorkerBuilder<Object> worker =
          method
              .workerOf(queue, requireNonNullElse(own.batchSize(), all.batchSize()))
              .concurrency(requireNonNullElse(own.concurrency(), all.concurrency()))
              .lease(all.lease())
              .shutdownGrace(all.shutdownGrace())
              .maxPrefetch(all.maxPrefetch());
      Boolean virtual = own.virtualThreads() != null ? own.virtualThreads() : all.virtualThreads();
      return usesVirtualThreads(virtual)
          ? worker.executor(new VirtualThreadTaskExecutor("millrace-" + listener.queue() + "-"))
          : worker;
    } catch (IllegalArgumentException e) {
      throw method.mistake(
          "cannot start: " + e.getMessage(),
          "Correct the property under millrace.listener or millrace.queues.");
    }
  }

  private boolean usesVirtualThreads(@Nullable Boolean chosen) {
    boolean available = JavaVersion.getJavaVersion().isEqualOrNewerThan(JavaVersion.TWENTY_ONE);
    if (chosen == null) {
      return available
          && context
              .getEnvironment()
              .getProperty("spring.threads.virtual.enabled", Boolean.class, false);
    }
    if (chosen && !available) {
      throw new IllegalArgumentException("virtual threads need Java 21 or later");
    }
    return chosen;
  }
}
