package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.handler.job.QueueModel.BACKOFF_MILLIS;
import static dev.millrace.broker.internal.handler.job.QueueModel.LEASE_MILLIS;
import static dev.millrace.broker.internal.handler.job.QueueModel.NONE;
import static dev.millrace.broker.internal.handler.job.QueueModel.TIMEOUT_MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.handler.job.QueueModel.Job;
import dev.millrace.broker.internal.handler.job.QueueModel.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.Tuple;

/** A state machine: the broker and a plain model take the same steps, and must agree after each. */
class QueueModelTest {
  private static final List<String> STATES =
      List.of(
          "waiting", "delayed", "active", "waiting-children", "completed", "failed", "cancelled");
  private static final List<String> GROUPS = List.of("g0", "g1");
  private static final List<String> SETTINGS =
      List.of(
          "concurrency 1",
          "concurrency 3",
          "concurrency NONE",
          "group-concurrency 1",
          "group-concurrency 2",
          "rate-limit 2",
          "rate-limit NONE",
          "rate-period 10",
          "rate-period 60",
          "group-rate-limit 1",
          "group-rate-limit NONE",
          "group-rate-period 10",
          "group-rate-period 60",
          "max-waiting 6",
          "max-waiting NONE",
          "default-attempts 1",
          "default-attempts 3",
          "halt-groups 1",
          "halt-groups 1",
          "halt-groups 0",
          "max-waiting-age 15",
          "max-waiting-age 70",
          "max-waiting-age NONE",
          "max-stalls 0",
          "max-stalls 2",
          "keep-completed 0",
          "keep-completed 3");

  enum Action {
    ADD,
    TAKE,
    DONE,
    FAIL,
    FAIL_FOR_GOOD,
    SNOOZE,
    EXTEND,
    SPAWN,
    END_CHILD,
    CANCEL,
    RETRY,
    RETRY_FAILED,
    PROMOTE,
    POSTPONE,
    REMOVE,
    CONFIGURE,
    READ_EVENTS,
    WAIT,
    DELETE,
    RESTORE,
    RESTART,
    SNAPSHOT
  }

  record Step(Action action, int pick) {}

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Action> actions =
        Arbitraries.frequencyOf(
            Tuple.of(2, Arbitraries.of(Action.class)),
            Tuple.of(2, Arbitraries.of(Action.ADD, Action.TAKE)),
            Tuple.of(
                1,
                Arbitraries.of(
                    Action.WAIT, Action.CONFIGURE, Action.CANCEL, Action.FAIL_FOR_GOOD)));
    Arbitrary<Integer> picks =
        Arbitraries.integers().between(0, 99_999).withDistribution(RandomDistribution.uniform());
    return Combinators.combine(actions, picks).as(Step::new).list().ofMinSize(100).ofMaxSize(200);
  }

  @Property(tries = 50, seed = "4")
  void everyWayIntoAStateKeepsKeysOrderAndLimits(@ForAll("steps") List<Step> steps) {
    follow(steps, new TestBroker(), false);
  }

  @Property(tries = 8, seed = "5")
  void theSameHoldsWithAllJobsOnDisk(@ForAll("steps") List<Step> steps) {
    follow(steps, TestBroker.allCold(), false);
  }

  @Property(tries = 8, seed = "6")
  void theSameHoldsWithSomeJobsOnDisk(@ForAll("steps") List<Step> steps) {
    follow(steps, TestBroker.spillingOnRequest(), true);
  }

  private static void follow(List<Step> steps, TestBroker broker, boolean spillsNowAndThen) {
    try (broker) {
      Machine machine = new Machine(broker);
      for (Step step : steps) {
        machine.apply(step.action, step.pick);
        if (spillsNowAndThen && step.pick % 7 == 0) {
          broker.spill(0);
        }
        machine.checkStates();
        machine.checkCounters();
      }
    }
  }

  private static final class Machine {
    private final TestBroker broker;
    private final List<Run> runs = new ArrayList<>();
    private final List<String> unreadAdds = new ArrayList<>();
    private QueueModel model = new QueueModel();
    private long cursor;

    Machine(TestBroker broker) {
      this.broker = broker;
    }

    void apply(Action action, int pick) {
      switch (action) {
        case ADD -> add(pick);
        case TAKE -> take(1 + pick % 3);
        case DONE, FAIL, FAIL_FOR_GOOD, SNOOZE, EXTEND, SPAWN -> report(action, pick);
        case END_CHILD ->
            model.jobs.values().stream()
                .filter(job -> job.awaitedChild != null)
                .findFirst()
                .ifPresent(
                    job -> {
                      assertThat(broker.run("JOB.REMOVE kids " + job.awaitedChild)).isEqualTo("1");
                      model.endChild(job);
                    });
        case CANCEL -> change("JOB.CANCEL q %s", pick, model::cancel);
        case RETRY -> change("JOB.RETRY q %s", pick, model::retry);
        case PROMOTE -> change("JOB.PROMOTE q %s", pick, model::promote);
        case POSTPONE -> change("JOB.UPDATE q %s DELAY 15", pick, job -> model.postpone(job, 15));
        case REMOVE -> change("JOB.REMOVE q %s", pick, model::remove);
        case RETRY_FAILED ->
            assertThat(broker.call("QUEUE.RETRY", "q", "LIMIT", 1 + pick % 3).asLong())
                .isEqualTo(model.retryFailed(1 + pick % 3));
        case CONFIGURE -> configure(SETTINGS.get(pick % SETTINGS.size()).split(" "));
        case READ_EVENTS -> readEvents();
        case WAIT -> {
          broker.advance(Duration.ofMillis(pick % 25));
          model.pass(pick % 25);
        }
        case DELETE -> {
          broker.run(pick % 2 == 0 ? "DEL q" : "FLUSHALL");
          model.jobs.values().forEach(job -> job.state = "deleted");
          model = new QueueModel();
          unreadAdds.clear();
        }
        case RESTORE -> {
          Reply dump = broker.call("DUMP", "q");
          if (!dump.isNil()) {
            broker.call("RESTORE", "q", 0, dump.asBytes(), "REPLACE");
          }
        }
        case RESTART -> {
          broker.restart(Duration.ofMillis(pick % 50));
          broker.advance(Duration.ZERO);
          model.restart(pick % 50);
        }
        case SNAPSHOT -> broker.beginSnapshot();
      }
      // A step may leave a job overdue, which is for the timer to fail.
      broker.advance(Duration.ZERO);
      model.pass(0);
    }

    private void add(int pick) {
      Job job = new Job();
      job.group = pick % 3 == 0 ? null : GROUPS.get(pick % 3 - 1);
      job.hasTimeout = pick / 3 % 2 == 0;
      job.dedupKey = pick / 6 % 3 == 0 ? "k" : null;
      int delay = pick / 18 % 4 == 0 ? 1 + pick % 40 : 0;
      job.attempts = List.of(0, 1, 2, 2).get(pick / 72 % 4);
      String command =
          "JOB.ADD q x BACKOFF FIXED %d DELAY %d".formatted(BACKOFF_MILLIS, delay)
              + (job.attempts == 0 ? "" : " ATTEMPTS " + job.attempts)
              + (job.group == null ? "" : " GROUP " + job.group)
              + (job.hasTimeout ? " TIMEOUT " + TIMEOUT_MILLIS : "")
              + (job.dedupKey == null ? "" : " DEDUP " + job.dedupKey);
      job.id = broker.run(command).replace("\"", "");
      Job claimant = model.claimant(job.dedupKey);
      if (claimant == null && model.isFull()) {
        assertThat(job.id).startsWith("-FULL");
      } else if (claimant == null) {
        assertThat(model.jobs).doesNotContainKey(job.id);
        model.add(job, delay);
        unreadAdds.add(job.id);
      } else {
        assertThat(job.id).isEqualTo(claimant.id);
      }
    }

    private void take(int count) {
      List<Reply> taken =
          broker.call("JOB.TAKE", "q", "COUNT", count, "LEASE", LEASE_MILLIS).asList();
      for (Reply delivery : taken) {
        Job job = model.jobs.get(delivery.asList().get(0).asString());
        String token = delivery.asList().get(1).asString();
        assertThat(model.mayRun(job)).as("%s may run", job.id).isTrue();
        assertThat(delivery.asList().get(4).asLong()).isEqualTo(job.failures + 1);
        assertThat(runs).noneMatch(earlier -> earlier.token.equals(token));
        runs.add(model.deliver(job, token));
      }
      if (taken.size() < count) {
        assertThat(model.jobs.values()).as("held back for no reason").noneMatch(model::mayRun);
      }
    }

    /** Speaks with one of the latest tokens, which may be stale and must then change no job. */
    private void report(Action action, int pick) {
      if (runs.isEmpty()) {
        return;
      }
      Run run = runs.get(runs.size() - 1 - pick % Math.min(runs.size(), 3));
      int pause = pick % 2 * 10;
      String command =
          switch (action) {
            case DONE -> "JOB.DONE q %s %s";
            case FAIL -> "JOB.FAIL q %s %s cancelled";
            case FAIL_FOR_GOOD -> "JOB.FAIL q %s %s cancelled FATAL";
            case SNOOZE -> "JOB.SNOOZE q %s %s " + pause;
            case SPAWN ->
                "JOB.SPAWN q %s %s 1 kids JOB kids 0 x ID c" + run.token + " ONFAIL IGNORE";
            default -> "JOB.EXTEND q %s %s " + LEASE_MILLIS;
          };
      String reply = broker.run(command.formatted(run.job.id, run.token));
      if (action == Action.EXTEND) {
        assertThat(reply).startsWith(run.holdsJob() ? "OK" : "-STALE");
        model.extend(run);
      } else if (model.letGo(run)) {
        assertThat(reply).isEqualTo("OK");
        switch (action) {
          case DONE -> model.finish(run.job, "completed");
          case FAIL -> model.fail(run.job);
          case SPAWN -> model.spawn(run.job, "c" + run.token);
          case FAIL_FOR_GOOD -> {
            run.job.failures++;
            model.finish(run.job, "failed");
          }
          default -> model.snooze(run.job, pause);
        }
      } else {
        assertThat(reply).matches("-STALE.*|OK");
      }
    }

    private void change(String command, int pick, Predicate<Job> inModel) {
      if (!model.jobs.isEmpty()) {
        Job job = List.copyOf(model.jobs.values()).get(pick % model.jobs.size());
        assertThat(broker.run(command.formatted(job.id))).isEqualTo(inModel.test(job) ? "1" : "0");
      }
    }

    private void configure(String[] setting) {
      broker.call("QUEUE.CONFIG", "q", setting[0], setting[1]);
      model.set(setting[0], setting[1].equals("NONE") ? NONE : Long.parseLong(setting[1]));
    }

    /** One reader keeps its cursor through everything, and hears of each add to the queue once. */
    private void readEvents() {
      List<Reply> reply = broker.call("QUEUE.EVENTS", "q", cursor, "ONLY", "added").asList();
      assertThat(reply.get(1).asLong()).as("missed").isZero();
      assertThat(reply.get(2).asList())
          .map(event -> event.asList().get(3).asString())
          .isEqualTo(unreadAdds);
      unreadAdds.clear();
      cursor = reply.get(0).asLong();
    }

    void checkStates() {
      Map<String, String> listed = new HashMap<>();
      Map<String, Reply> counts = broker.call("QUEUE.COUNTS", "q").asMap();
      for (String state : STATES) {
        List<Reply> page =
            broker.call("JOB.LIST", "q", state, "COUNT", 1000).asList().get(1).asList();
        assertThat(counts.get(state).asLong()).isEqualTo(page.size());
        page.forEach(
            job -> assertThat(listed.put(job.asMap().get("id").asString(), state)).isNull());
      }
      assertThat(listed)
          .isEqualTo(
              model.jobs.values().stream()
                  .collect(Collectors.toMap(job -> job.id, job -> job.state)));
    }

    void checkCounters() {
      Map<String, Reply> info = broker.call("QUEUE.INFO", "q").asMap();
      for (String state : List.of("completed", "failed", "cancelled")) {
        assertThat(info.get("total-" + state).asLong())
            .as(state)
            .isEqualTo(model.totals.getOrDefault(state, 0L));
      }
      assertThat(info.get("halted-groups").asLong()).isEqualTo(model.haltedGroups().size());
      Map<String, Long> slots = new HashMap<>();
      for (Reply group : broker.call("QUEUE.GROUPS", "q").asList().get(1).asList()) {
        slots.put(group.asMap().get("key").asString(), group.asMap().get("running").asLong());
      }
      for (String group : GROUPS) {
        assertThat(slots.getOrDefault(group, 0L)).as(group).isEqualTo(model.slotsOf(group));
      }
    }
  }
}
