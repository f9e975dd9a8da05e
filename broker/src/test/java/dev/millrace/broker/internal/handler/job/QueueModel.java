package dev.millrace.broker.internal.handler.job;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;

/** The manual's rules for one queue, in plain collections and with nothing worked out ahead. */
final class QueueModel {
  static final int LEASE_MILLIS = 30;
  static final int BACKOFF_MILLIS = 20;
  static final int TIMEOUT_MILLIS = 12;

  static final long NONE = Integer.MAX_VALUE;

  static final class Job {
    String id;
    String group;
    String dedupKey;
    boolean hasTimeout;

    /** Zero until the job is added, if it leaves them to the queue. */
    long attempts;

    String state;
    long place;
    long joinedAt;
    long dueAt;
    long finishOrder;
    int failures;
    int stalls;
    boolean started;
    boolean halts;
    Run run;

    /** The id of the child that it last added, in another queue, while it waits for that. */
    String awaitedChild;

    boolean isFinished() {
      return List.of("completed", "failed", "cancelled").contains(state);
    }
  }

  /** One delivery. Its handler counts as running until it reports or its lease ends. */
  static final class Run {
    Job job;
    String token;
    long leaseUntil;
    long timeoutAt;

    boolean holdsJob() {
      return job.state.equals("active") && equals(job.run);
    }
  }

  private static final class Period {
    long start;
    long used;
  }

  final Map<String, Job> jobs = new LinkedHashMap<>();
  final Map<String, Long> settings =
      new HashMap<>(
          Map.of(
              "concurrency", NONE,
              "rate-limit", NONE,
              "rate-period", 1000L,
              "group-concurrency", 1L,
              "group-rate-limit", NONE,
              "group-rate-period", 1000L,
              "max-stalls", 10L,
              "keep-completed", 1000L,
              "max-waiting", NONE,
              "default-attempts", 1L));
  final Map<String, Long> totals = new HashMap<>();

  private final List<Run> running = new ArrayList<>();

  /** By group, and under the empty name for the queue. */
  private final Map<String, Period> periods = new HashMap<>();

  private long now;
  private long sequence;

  void add(Job job, int delay) {
    jobs.put(job.id, job);
    job.attempts = job.attempts == 0 ? settings.get("default-attempts") : job.attempts;
    job.joinedAt = now;
    job.place = ++sequence;
    holdBack(job, now + delay);
  }

  boolean isFull() {
    return jobs.values().stream().filter(job -> !job.isFinished()).count()
        >= settings.get("max-waiting");
  }

  /** The unfinished job with this key, or null. */
  Job claimant(String dedupKey) {
    return jobs.values().stream()
        .filter(job -> dedupKey != null && dedupKey.equals(job.dedupKey) && !job.isFinished())
        .findAny()
        .orElse(null);
  }

  boolean mayRun(Job job) {
    if (!job.state.equals("waiting")
        || running.size() >= settings.get("concurrency")
        || isSpent("", "rate-limit")) {
      return false;
    }
    return job.group == null
        || (slotsOf(job.group) < settings.get("group-concurrency")
            && !haltedGroups().contains(job.group)
            && !isSpent(job.group, "group-rate-limit")
            && inState("waiting", other -> other.place).stream()
                .noneMatch(other -> job.group.equals(other.group) && other.place < job.place));
  }

  List<String> haltedGroups() {
    return jobs.values().stream()
        .filter(job -> job.halts)
        .map(job -> job.group)
        .distinct()
        .toList();
  }

  long slotsOf(String group) {
    return running.stream().filter(run -> group.equals(run.job.group)).count()
        + jobs.values().stream()
            .filter(job -> group.equals(job.group) && job.started)
            .filter(job -> List.of("delayed", "waiting-children").contains(job.state))
            .filter(job -> !running.contains(job.run))
            .count();
  }

  Run deliver(Job job, String token) {
    job.state = "active";
    job.started = true;
    job.run = new Run();
    job.run.job = job;
    job.run.token = token;
    job.run.leaseUntil = now + LEASE_MILLIS;
    job.run.timeoutAt = job.hasTimeout ? now + TIMEOUT_MILLIS : NONE;
    running.add(job.run);
    useRate("", "rate-limit");
    if (job.group != null) {
      useRate(job.group, "group-rate-limit");
    }
    return job.run;
  }

  void extend(Run run) {
    if (run.holdsJob()) {
      run.leaseUntil = now + LEASE_MILLIS;
    }
  }

  /** Ends a handler, and says whether it still held its job. */
  boolean letGo(Run run) {
    running.remove(run);
    return run.holdsJob();
  }

  void snooze(Job job, int pause) {
    holdBack(job, now + pause);
  }

  void spawn(Job job, String child) {
    job.state = "waiting-children";
    job.awaitedChild = child;
    job.dueAt = now;
  }

  void endChild(Job job) {
    job.awaitedChild = null;
    if (job.state.equals("waiting-children")) {
      enqueue(job, job.dueAt);
    }
  }

  void fail(Job job) {
    if (++job.failures == job.attempts) {
      finish(job, "failed");
    } else {
      enqueue(job, now + BACKOFF_MILLIS);
    }
  }

  void finish(Job job, String state) {
    job.state = state;
    job.finishOrder = ++sequence;
    job.halts =
        state.equals("failed")
            && job.group != null
            && settings.getOrDefault("halt-groups", 0L) == 1;
    totals.merge(state, 1L, Long::sum);
    applySettings();
  }

  boolean cancel(Job job) {
    boolean applies = !job.isFinished();
    if (applies) {
      finish(job, "cancelled");
    }
    return applies;
  }

  boolean retry(Job job) {
    boolean applies = job.isFinished() && claimant(job.dedupKey) == null;
    if (applies) {
      long dueAt = job.started ? now : job.dueAt;
      job.started = job.halts;
      job.halts = false;
      job.failures = 0;
      job.stalls = 0;
      if (job.awaitedChild == null) {
        enqueue(job, dueAt);
      } else {
        job.state = "waiting-children";
        job.dueAt = dueAt;
      }
    }
    return applies;
  }

  int retryFailed(int limit) {
    int retried = 0;
    for (Job job : inState("failed", failed -> failed.finishOrder)) {
      retried += retried < limit && retry(job) ? 1 : 0;
    }
    return retried;
  }

  boolean promote(Job job) {
    return job.state.equals("delayed") && postpone(job, 0);
  }

  boolean postpone(Job job, int delay) {
    if (job.state.equals("waiting")) {
      holdBack(job, now + delay);
    } else if (job.state.equals("delayed")) {
      enqueue(job, now + delay);
    } else if (job.state.equals("waiting-children")) {
      job.dueAt = now + delay;
    } else {
      return false;
    }
    return true;
  }

  boolean remove(Job job) {
    return !job.state.equals("active") && jobs.remove(job.id) != null;
  }

  void set(String setting, long value) {
    settings.put(setting, value);
    applySettings();
  }

  void restart(int downtime) {
    running.forEach(run -> run.leaseUntil = now + downtime + LEASE_MILLIS);
    pass(downtime);
  }

  void pass(int millis) {
    now += millis;
    for (Job job : inState("active", job -> Math.min(job.run.leaseUntil, job.run.timeoutAt))) {
      if (job.run.timeoutAt <= Math.min(now, job.run.leaseUntil)) {
        fail(job);
      } else if (job.run.leaseUntil <= now && ++job.stalls > settings.get("max-stalls")) {
        finish(job, "failed");
      } else if (job.run.leaseUntil <= now) {
        job.state = "waiting";
      }
    }
    running.removeIf(run -> run.leaseUntil <= now);
    for (Job job : inState("delayed", job -> job.dueAt)) {
      if (job.dueAt <= now) {
        enqueue(job, now);
      }
    }
    // Of jobs that joined together, those without a group fail first.
    for (Job job : inState("waiting", job -> 2 * job.joinedAt + (job.group == null ? 0 : 1))) {
      if (now - job.joinedAt >= settings.getOrDefault("max-waiting-age", NONE)
          && !(job.started && job.group != null)) {
        finish(job, "failed");
      }
    }
    applySettings();
  }

  private void applySettings() {
    periods
        .entrySet()
        .removeIf(
            period ->
                now - period.getValue().start
                    >= settings.get(
                        period.getKey().isEmpty() ? "rate-period" : "group-rate-period"));
    for (String state : List.of("completed", "cancelled")) {
      inState(state, job -> -job.finishOrder).stream()
          .skip(settings.get("keep-completed"))
          .forEach(job -> jobs.remove(job.id));
    }
  }

  private boolean isSpent(String name, String limit) {
    return periods.containsKey(name) && periods.get(name).used >= settings.get(limit);
  }

  private void useRate(String name, String limit) {
    if (settings.get(limit) != NONE) {
      Period period = periods.computeIfAbsent(name, unused -> new Period());
      period.start = period.used++ == 0 ? now : period.start;
    }
  }

  private void enqueue(Job job, long dueAt) {
    if (!job.started || job.group == null) {
      job.place = ++sequence;
      job.joinedAt = now;
    }
    holdBack(job, dueAt);
  }

  private void holdBack(Job job, long dueAt) {
    job.state = dueAt > now ? "delayed" : "waiting";
    job.dueAt = dueAt;
  }

  private List<Job> inState(String state, ToLongFunction<Job> order) {
    return jobs.values().stream()
        .filter(job -> job.state.equals(state))
        .sorted(Comparator.comparingLong(order).thenComparingLong(job -> job.place))
        .toList();
  }
}
