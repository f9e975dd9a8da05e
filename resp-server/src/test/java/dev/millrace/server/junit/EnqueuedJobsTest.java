package dev.millrace.server.junit;

import static java.time.Duration.ofHours;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class EnqueuedJobsTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  record Mail(String to, int order) {}

  private final MillraceServer redis = MillraceServer.builder().manualClock(START).start();

  @AfterEach
  void stop() {
    redis.close();
  }

  @Test
  void aJobIsRecordedAsItWasAddedWhateverBecomesOfIt() {
    redis.call("QUEUE.CONFIG", "mail", "default-attempts", 3, "keep-completed", 0);
    redis.call(
        "JOB.ADD",
        "mail",
        "hi",
        "ID",
        "a",
        "NAME",
        "n",
        "GROUP",
        "g",
        "PRIORITY",
        2,
        "DELAY",
        3_600_000);
    redis.call("JOB.UPDATE", "mail", "a", "PAYLOAD", "changed", "DELAY", 0);
    redis.call("JOB.DONE", "mail", "a", take("mail"));
    assertThat(redis.call("JOB.GET", "mail", "a").isNil()).isTrue();

    EnqueuedJob job = redis.assertEnqueued("mail", "hi");

    assertThat(job.addedAt()).isEqualTo(START);
    assertThat(job.delay()).isEqualTo(ofHours(1));
    assertThat(job.group()).contains("g");
    assertThat(job).hasToString("a (name: n, group: g, priority: 2, attempts: 3, delay: 1h) hi");
  }

  @Test
  void headersShowInTheRecordAndTheDump() {
    redis.call("JOB.ADD", "q", "x", "HEADER", "tenant", "a b");

    EnqueuedJob job = redis.assertEnqueued("q", "x");

    assertThat(job.headers()).isEqualTo(Map.of("tenant", "a b"));
    assertThat(job).hasToString("@1 (headers: {tenant: \"a b\"}) x");
    assertThat(redis.dump()).contains("job @1 (waiting, headers: {tenant: \"a b\"}) x");
  }

  @Test
  void everyWayOfAddingIsRecordedInOrder() {
    redis.call("JOB.MADD", "q", "JOB", "1", "ID", "a", "JOB", "twice", "ID", "a", "JOB", "2");
    redis.call("FLOW.ADD", 1, "q", "JOB", "q", 0, "3", "JOB", "q", 1, "4");
    redis.call("EVAL", "return redis.call('JOB.ADD', KEYS[1], '5')", 1, "q");
    redis.call("SCHEDULE.SET", "q", "s", "EVERY", 7_200_000, "JOB", "6");
    redis.advance(ofHours(2));
    redis.call("EXPIRY.ROUTE", "SET", "r", "later:*", "q");
    redis.set("later:1", "7", ofHours(1));
    redis.advance(ofHours(1));

    assertThat(redis.enqueued("q"))
        .map(EnqueuedJob::payload)
        .containsExactly("1", "2", "3", "4", "5", "6", "7");
  }

  @Test
  void anAddThatIsUndoneIsNotRecorded() {
    redis.call("JOB.ADD", "q", "kept");
    redis.call("CONFIG", "SET", "maxmemory", 1);
    String script = "redis.call('JOB.ADD', 'q', ('x'):rep(99999))";

    assertThatThrownBy(() -> redis.call("EVAL", script, 0)).hasMessageContaining("OOM");

    assertThat(redis.enqueued("q")).map(EnqueuedJob::payload).containsExactly("kept");
  }

  @Test
  void objectsAreComparedAsJson() {
    redis.call(
        "JOB.MADD", "q", "JOB", "not json", "JOB", "{\"order\": 7, \"to\": \"ann\"}", "JOB", "[1]");

    EnqueuedJob job = redis.assertEnqueued("q", new Mail("ann", 7));

    assertThat(job.payload(Mail.class)).isEqualTo(new Mail("ann", 7));
    assertThat(redis.assertEnqueued("q", Map.of("to", "ann", "order", 7L)).id())
        .isEqualTo(job.id());
    assertThat(redis.assertEnqueued("q", List.of(1)).id()).isEqualTo("@3");
    assertThatThrownBy(() -> redis.enqueued("q").get(0).payload(Mail.class))
        .hasMessageContaining("not JSON for");
  }

  @Test
  void aFailureShowsWhatWasAdded() {
    redis.call(
        "JOB.MADD", "mail", "JOB", "{\"to\":\"ann\",\"order\":7}", "JOB", "a b", "JOB", "a b");

    assertThatThrownBy(() -> redis.assertEnqueued("mail", new Mail("ann", 8)))
        .isInstanceOf(AssertionError.class)
        .hasMessage(
            """
            Expected one job in "mail" with the payload Mail[to=ann, order=8], but found none among:
              @1 {"to":"ann","order":7}
              @2 "a b"
              @3 "a b\"""");
    assertThatThrownBy(() -> redis.assertEnqueued("mail", "a b"))
        .hasMessageContaining("but found 2:");
    assertThatThrownBy(() -> redis.assertEnqueued("mails", job -> true))
        .hasMessageEndingWith("no job was added to it. Added elsewhere: 3 to \"mail\".");
    assertThatThrownBy(() -> redis.assertNothingEnqueued("mail"))
        .hasMessageStartingWith("Expected no job in \"mail\", but found 3:");
    assertThatThrownBy(() -> redis.assertNotEnqueued("mail", job -> job.id().equals("@2")))
        .hasMessageEndingWith("but found 1:\n  @2 \"a b\"");
    redis.assertNotEnqueued("mail", job -> job.id().equals("@4"));
  }

  @Test
  void aRecordThatOverflowedRefusesToAnswerUntilItIsCleared() {
    byte[] large = new byte[1 << 20];
    for (int i = 0; i < 33; i++) {
      redis.call("JOB.ADD", "q", large);
      redis.call("DEL", "q");
    }
    assertThatThrownBy(() -> redis.assertNothingEnqueued("other"))
        .hasMessageContaining("clearEnqueued()");

    redis.reset();

    assertThat(redis.enqueued("q")).isEmpty();
  }

  @Test
  void theDumpShowsJobsAndSchedules() {
    redis.call("JOB.MADD", "q", "JOB", "{\"n\":1}", "JOB", "two\n", "NAME", "n", "DELAY", 60_000);
    redis.call("JOB.FAIL", "q", "@1", take("q"), "no route");
    redis.call("SCHEDULE.SET", "q", "hourly", "EVERY", 3_600_000, "JOB", "tick");
    redis.call("QUEUE.SHARD", "wide", 2);

    assertThat(redis.dump())
        .contains(
            """
              cancelled: 0
              job @2 (delayed, name: n, due-at: 2030-01-01T00:01:00Z) "two\\n"
              job @1 (failed, failures: 1, error: "no route") {"n":1}
              schedule hourly (every: 1h, next: 2030-01-01T01:00:00Z) tick
            wide (queue)
              sharded
            """);
  }

  private String take(String queue) {
    return redis.call("JOB.TAKE", queue).asList().get(0).asList().get(1).asString();
  }
}
