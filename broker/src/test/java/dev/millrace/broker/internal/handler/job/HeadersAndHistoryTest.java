package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** It runs on cold jobs, so that headers and history also pass through their form on disk. */
class HeadersAndHistoryTest {
  @AutoClose private final TestBroker broker = TestBroker.allCold();

  @Test
  void aTakeGivesDetailsOnlyIfAskedFor() {
    broker.run("JOB.ADD q x ID a HEADER k old HEADER other v HEADER k new GROUP g ATTEMPTS 3");
    broker.run("JOB.MADD q JOB y HEADER k second JOB z");
    List<Reply> jobs = broker.call("JOB.TAKE", "q", "COUNT", 3, "DETAILS").asList();
    assertThat(jobs.stream().map(job -> job.asList().get(5).toString()))
        .containsExactly(
            "{\"attempts\": 3, \"group\": \"g\", \"headers\": {\"k\": \"new\", \"other\": \"v\"}}",
            "{\"headers\": {\"k\": \"second\"}}",
            "{}");
    broker.run("JOB.ADD q x HEADER k v");
    assertThat(broker.call("JOB.TAKE", "q").asList().get(0).asList()).hasSize(5);
  }

  @Test
  void flowsSchedulesAndChangedJobsKeepTheirHeaders() {
    broker.run("FLOW.ADD 1 q JOB q 0 parent ID p HEADER k flow");
    broker.run("SCHEDULE.SET s tick EVERY 1000 JOB x HEADER k schedule");
    broker.run("JOB.ADD q x ID d DELAY 500 HEADER k delayed");
    broker.advance(Duration.ofSeconds(1));
    assertThat(broker.run("JOB.GET q p")).contains("\"headers\": {\"k\": \"flow\"}");
    assertThat(broker.run("JOB.GET q d")).contains("\"headers\": {\"k\": \"delayed\"}");
    assertThat(broker.run("JOB.TAKE s DETAILS")).contains("{\"k\": \"schedule\"}");
  }

  @Test
  void headersAreBounded() {
    String many =
        IntStream.range(0, 65).mapToObj(n -> " HEADER h" + n + " v").collect(Collectors.joining());
    String error = "-ERR a job has at most 64 headers, and 16384 bytes of them";
    assertThat(broker.run("JOB.ADD q x" + many)).isEqualTo(error);
    assertThat(broker.run("JOB.ADD q x HEADER k " + "v".repeat(16_384))).isEqualTo(error);
    assertThat(broker.run("JOB.ADD q x HEADER  v")).startsWith("-ERR");
    assertThat(broker.run("EXISTS q")).isEqualTo("0");
  }

  @Test
  void eachWayOfEndingAnAttemptIsRemembered() {
    broker.run("JOB.ADD q x ID a ATTEMPTS 2 TIMEOUT 5000");
    take("LEASE", 1000, "HOLDER", "first");
    broker.advance(Duration.ofSeconds(1));
    take("HOLDER", "second");
    broker.advance(Duration.ofSeconds(5));
    broker.call("JOB.ACK", "q", "FAIL", "a", take(), "why", "TRACE", "where");
    broker.run("JOB.RETRY q a");
    broker.call("JOB.SNOOZE", "q", "a", take(), 0);
    broker.call("JOB.DONE", "q", "a", take());
    broker.call("RESTORE", "q", 0, broker.call("DUMP", "q").asBytes(), "REPLACE");

    List<Map<String, Reply>> history = history();
    assertThat(
            history.stream()
                .map(attempt -> attempt.get("attempt") + " " + attempt.get("outcome").asString()))
        .containsExactly("1 stalled", "1 timed-out", "2 failed", "1 completed");
    assertThat(history.get(1).get("holder").asString()).isEqualTo("second");
    assertThat(history.get(1).get("ended-at").asLong() - history.get(1).get("started-at").asLong())
        .isEqualTo(5000);
    assertThat(history.get(2).get("error").asString()).isEqualTo("why");
    assertThat(history.get(2).get("trace").asString()).isEqualTo("where");
  }

  @Test
  void theFirstAndTheLatestAttemptsAreKept() {
    broker.run("JOB.ADD q x ID a ATTEMPTS 100");
    for (int attempt = 1; attempt <= 30; attempt++) {
      broker.call("JOB.FAIL", "q", "a", take(), "error");
    }
    assertThat(history().stream().map(attempt -> attempt.get("attempt").asLong()))
        .containsExactly(1L, 22L, 23L, 24L, 25L, 26L, 27L, 28L, 29L, 30L);

    for (int attempt = 31; attempt <= 40; attempt++) {
      broker.call("JOB.FAIL", "q", "a", take(), "error", "TRACE", "x" + "é".repeat(50_000));
    }
    assertThat(history().stream().map(attempt -> attempt.get("attempt").asLong()))
        .containsExactly(1L, 36L, 37L, 38L, 39L, 40L);
    assertThat(history().get(1).get("trace").asString()).isEqualTo("x" + "é".repeat(6143));
  }

  private String take(Object... options) {
    Object[] arguments = new Object[options.length + 1];
    arguments[0] = "q";
    System.arraycopy(options, 0, arguments, 1, options.length);
    return broker.call("JOB.TAKE", arguments).asList().get(0).asList().get(1).asString();
  }

  private List<Map<String, Reply>> history() {
    return broker.call("JOB.HISTORY", "q", "a").asList().stream().map(Reply::asMap).toList();
  }
}
