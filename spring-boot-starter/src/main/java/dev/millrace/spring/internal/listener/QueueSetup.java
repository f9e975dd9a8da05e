package dev.millrace.spring.internal.listener;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.core.type.TypeReference;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.client.QueueSettings;
import dev.millrace.client.Schedule;
import dev.millrace.client.Schedules;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.spring.internal.config.MillraceProperties;
import dev.millrace.spring.internal.config.SetupException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the broker of the application's queue settings and schedules. If the broker is up, that is
 * part of the start, so that a mistake stops it. Otherwise a thread does it once the broker
 * answers.
 */
final class QueueSetup {
  private static final Logger LOG = LoggerFactory.getLogger(QueueSetup.class);
  private static final TypeReference<String> TEXT = new TypeReference<>() {};

  private record Step(String subject, Runnable action) {}

  private final JobClient client;
  private final MillraceProperties properties;
  private final Deque<Step> steps = new ArrayDeque<>();
  private final Set<String> unconfigured = ConcurrentHashMap.newKeySet();
  private final Thread latecomer = new Thread(this::finishLater, "millrace-setup");

  private QueueSetup(JobClient client, MillraceProperties properties) {
    this.client = client;
    this.properties = properties;
    unconfigured.addAll(properties.queues().keySet());
  }

  static QueueSetup begin(
      JobClient client, MillraceProperties properties, List<Listener> listeners) {
    QueueSetup setup = new QueueSetup(client, properties);
    properties
        .queues()
        .keySet()
        .forEach(
            name ->
                setup.steps.add(new Step("millrace.queues." + name, () -> setup.configure(name))));
    for (Listener listener : listeners) {
      if (listener.recurring()) {
        setup.steps.add(
            new Step("the schedule of " + listener.method(), () -> setup.schedule(listener)));
      }
    }
    if (!setup.runSteps()) {
      setup.latecomer.setDaemon(true);
      setup.latecomer.start();
    }
    return setup;
  }

  static <T> JobQueue<T> open(
      JobClient client, String name, TypeReference<T> type, MillraceProperties.Queue settings) {
    return settings.partitions() == null
        ? client.queue(name, type)
        : client.shardedQueue(name, type, settings.partitions());
  }

  /**
   * Sends the settings of the queue that has this key, unless the broker has them. It waits as any
   * call does, and any thread may call.
   */
  void configureQueueOf(String key) {
    for (String name : List.copyOf(unconfigured)) {
      try {
        if (key.equals(name) || key.startsWith(name + "#")) {
          configure(name);
        }
      } catch (MillraceException e) {
        if (mayPass(e)) {
          throw e;
        }
        // The queue's own step reports the mistake.
        unconfigured.remove(name);
      }
    }
  }

  void cancel() {
    latecomer.interrupt();
  }

  private void configure(String name) {
    MillraceProperties.Queue given = properties.queue(name);
    QueueSettings settings = new QueueSettings();
    Optional.ofNullable(given.attempts()).ifPresent(settings::defaultAttempts);
    Optional.ofNullable(given.backoff())
        .ifPresent(
            given.exponentialBackoff()
                ? settings::defaultExponentialBackoff
                : settings::defaultFixedBackoff);
    Optional.ofNullable(given.maxBackoff()).ifPresent(settings::defaultMaxBackoff);
    Optional.ofNullable(given.timeout()).ifPresent(settings::defaultTimeout);
    Optional.ofNullable(given.haltGroups()).ifPresent(settings::haltGroupsOnFailure);
    given.config().forEach(settings::set);
    open(client, name, TEXT, given).admin().configure(settings);
    unconfigured.remove(name);
  }

  private static boolean mayPass(MillraceException e) {
    return e.isUnreachable() || e.isBrokerFull();
  }

  private void schedule(Listener listener) {
    String name = listener.queue();
    Schedules<String> schedules = open(client, name, TEXT, properties.queue(name)).schedules();
    Schedule schedule = listener.schedule();
    if (schedule == null) {
      schedules.remove(name);
    } else {
      // The key skips a tick while the last one's job is unfinished.
      schedules.upsert(name, schedule, "", JobOptions.defaults().name(name).deduplicate(name));
    }
  }

  /** Returns false if the broker cannot take the remaining steps now. */
  private boolean runSteps() {
    while (!steps.isEmpty() && client.isConnected()) {
      Step step = steps.remove();
      try {
        step.action().run();
      } catch (MillraceException e) {
        if (!mayPass(e)) {
          throw new SetupException(
              "The broker refuses " + step.subject() + ": " + e.getMessage() + ".",
              "Correct it, and start again.",
              e);
        }
        steps.addFirst(step);
        return false;
      }
    }
    return steps.isEmpty();
  }

  private void finishLater() {
    while (!steps.isEmpty()) {
      try {
        SECONDS.sleep(1);
        runSteps();
      } catch (InterruptedException e) {
        return;
      } catch (SetupException e) {
        LOG.error(e.getMessage());
      }
    }
  }
}
