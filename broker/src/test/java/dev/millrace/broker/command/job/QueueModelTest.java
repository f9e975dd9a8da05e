package dev.millrace.broker.command.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** A state machine: the broker and a plain model take the same steps, and must agree after each. */
class QueueModelTest {
  private static final List<String> STATES =
      List.of("waiting", "delayed", "active", "completed", "failed", "cancelled");
  private static final int LEASE_MILLIS = 30;
  private static final int BACKOFF_MILLIS = 20;
  private static final int MAX_STALLS = 2;

  enum Action {
    ADD,
    ADD_GROUPED,
    ADD_DELAYED,
    TAKE,
    DONE,
    FAIL,
    SNOOZE,
    EXTEND,
    CANCEL,
    RETRY,
    REMOVE,
    WAIT,
    RESTART,
    SNAPSHOT
  }

  record Step(Action action, int pick) {}

  private record Delivery(ModelJob job, String token) {}

  private static final class ModelJob {
    String id;
    String group;
    String state;
    String token;
    long place;
    long deadline;
    int failures;
    int stalls;
    boolean started;
  }

  @Provide
  Arbitrary<List<Step>> steps() {
    Arbitrary<Action> actions =
        Arbitraries.oneOf(
            Arbitraries.of(Action.class),
            Arbitraries.of(Action.ADD_GROUPED, Action.TAKE, Action.DONE, Action.FAIL));
    return Combinators.combine(actions, Arbitraries.integers().between(0, 999))
        .as(Step::new)
        .list()
        .ofMinSize(40)
        .ofMaxSize(120);
  }

  @Property(tries = 40, seed = "4")
  void everyJobHasOneStateOneHolderAndItsPlaceInItsGroup(@ForAll("steps") List<Step> steps) {
    try (TestBroker broker = new TestBroker()) {
      broker.run("QUEUE.CONFIG q max-stalls " + MAX_STALLS);
      Machine machine = new Machine(broker);
      for (Step step : steps) {
        machine.apply(step.action, step.pick);
        machine.checkStates();
      }
    }
  }

  private static final class Machine {
    private final TestBroker broker;
    private final Map<String, ModelJob> jobs = new LinkedHashMap<>();
    private final List<Delivery> deliveries = new ArrayList<>();
    private long now;
    private long places;

    Machine(TestBroker broker) {
      this.broker = broker;
    }

    void apply(Action action, int pick) {
      switch (action) {
        case ADD -> add(null, 0);
        case ADD_GROUPED -> add("g" + pick % 3, 0);
        case ADD_DELAYED -> add("g" + pick % 3, 1 + pick % 40);
        case TAKE -> take(1 + pick % 3);
        case DONE, FAIL, SNOOZE, EXTEND -> report(action, pick);
        case CANCEL, RETRY, REMOVE -> manage(action, pick);
        case WAIT -> pass(pick % 25);
        case SNAPSHOT -> broker.beginSnapshot();
        case RESTART -> {
          broker.restart(Duration.ofMillis(pick % 50));
          now += pick % 50;
          inState("active").forEach(job -> job.deadline = now + LEASE_MILLIS);
          pass(0);
        }
      }
    }

    private void add(String group, int delay) {
      ModelJob job = new ModelJob();
      job.id =
          broker
              .run(
                  "JOB.ADD q x ATTEMPTS 2 BACKOFF FIXED "
                      + BACKOFF_MILLIS
                      + " DELAY "
                      + delay
                      + (group == null ? "" : " GROUP " + group))
              .replace("\"", "");
      job.group = group;
      job.place = ++places;
      holdBack(job, delay);
      assertThat(jobs.put(job.id, job)).isNull();
    }

    private void take(int count) {
      List<Reply> taken =
          broker.call("JOB.TAKE", "q", "COUNT", count, "LEASE", LEASE_MILLIS).asList();
      for (Reply delivery : taken) {
        ModelJob job = jobs.get(delivery.asList().get(0).asString());
        assertThat(mayRun(job)).as("%s may run", job.id).isTrue();
        assertThat(delivery.asList().get(4).asLong()).isEqualTo(job.failures + 1);
        job.state = "active";
        job.started = true;
        job.deadline = now + LEASE_MILLIS;
        job.token = delivery.asList().get(1).asString();
        assertThat(deliveries).noneMatch(earlier -> earlier.token.equals(job.token));
        deliveries.add(new Delivery(job, job.token));
      }
      if (taken.size() < count) {
        assertThat(jobs.values()).as("held back for no reason").noneMatch(this::mayRun);
      }
    }

    private boolean mayRun(ModelJob job) {
      return job.state.equals("waiting")
          && (job.group == null
              || jobs.values().stream()
                  .filter(other -> job.group.equals(other.group))
                  .noneMatch(other -> isAhead(other, job)));
    }

    private static boolean isAhead(ModelJob other, ModelJob job) {
      return other.state.equals("active")
          || (other.state.equals("delayed") && other.started)
          || (other.state.equals("waiting") && other.place < job.place);
    }

    /** Speaks with one of the latest tokens, which may be stale and must then change nothing. */
    private void report(Action action, int pick) {
      if (deliveries.isEmpty()) {
        return;
      }
      Delivery delivery =
          deliveries.get(deliveries.size() - 1 - pick % Math.min(deliveries.size(), 4));
      ModelJob job = delivery.job;
      boolean holds = job.state.equals("active") && job.token.equals(delivery.token);
      int pause = pick % 2 * 10;
      String last =
          action == Action.DONE ? "" : " " + (action == Action.SNOOZE ? pause : LEASE_MILLIS);
      String reply = broker.run("JOB." + action + " q " + job.id + " " + delivery.token + last);
      if (!holds) {
        assertThat(reply).matches(action == Action.EXTEND ? "-STALE.*" : "-STALE.*|OK");
        return;
      }
      assertThat(reply).isEqualTo("OK");
      if (action == Action.DONE) {
        job.state = "completed";
      } else if (action == Action.EXTEND) {
        job.deadline = now + LEASE_MILLIS;
      } else if (action == Action.FAIL && ++job.failures == 2) {
        job.state = "failed";
      } else {
        holdBack(job, action == Action.FAIL ? BACKOFF_MILLIS : pause);
      }
    }

    private void manage(Action action, int pick) {
      if (jobs.isEmpty()) {
        return;
      }
      ModelJob job = List.copyOf(jobs.values()).get(pick % jobs.size());
      boolean finished = List.of("completed", "failed", "cancelled").contains(job.state);
      boolean applies =
          action == Action.REMOVE
              ? !job.state.equals("active")
              : finished == (action == Action.RETRY);
      assertThat(broker.run("JOB." + action + " q " + job.id)).isEqualTo(applies ? "1" : "0");
      if (applies && action == Action.REMOVE) {
        jobs.remove(job.id);
      } else if (applies && action == Action.CANCEL) {
        job.deadline = job.state.equals("delayed") && !job.started ? job.deadline : now;
        broker.run("JOB.DONE q " + job.id + " " + job.token);
        job.state = "cancelled";
      } else if (applies) {
        holdBack(job, job.state.equals("cancelled") ? (int) Math.max(0, job.deadline - now) : 0);
        job.place = ++places;
        job.failures = 0;
        job.stalls = 0;
        job.started = false;
      }
    }

    private void holdBack(ModelJob job, int delay) {
      job.state = delay == 0 ? "waiting" : "delayed";
      job.deadline = now + delay;
    }

    private void pass(int millis) {
      broker.advance(Duration.ofMillis(millis));
      now += millis;
      for (ModelJob job : inState("active")) {
        if (job.deadline <= now) {
          job.state = ++job.stalls > MAX_STALLS ? "failed" : "waiting";
        }
      }
      for (ModelJob job : inState("delayed")) {
        if (job.deadline <= now) {
          job.state = "waiting";
          job.place = job.started ? job.place : ++places;
        }
      }
    }

    private List<ModelJob> inState(String state) {
      return jobs.values().stream()
          .filter(job -> job.state.equals(state))
          .sorted(
              Comparator.<ModelJob>comparingLong(job -> job.deadline)
                  .thenComparingLong(job -> job.place))
          .toList();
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
              jobs.values().stream().collect(Collectors.toMap(job -> job.id, job -> job.state)));
    }
  }
}
