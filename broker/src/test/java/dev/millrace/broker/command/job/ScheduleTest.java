package dev.millrace.broker.command.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void twoApplicationsUpsertingOneScheduleGetOneJobPerTick() {
    for (int second = 1; second <= 5; second++) {
      String upsert =
          "SCHEDULE.SET q s EVERY 1000 JOB x => " + (Transcript.START_MILLIS + second * 1000L);
      jobs.expect(upsert + "\n+400\n" + upsert + "\n+600");
    }
    jobs.expect(
        "QUEUE.COUNTS q => {\"waiting\": 5,...\nJOB.TAKE q => [[\"@1\", \"<t>\", \"s\", \"x\", 1]]");
  }

  @Test
  void ticksMissedWhileDownGiveOneJobAndTheRhythmGoesOn() {
    jobs.expect("SCHEDULE.SET q s EVERY 1000 JOB x");
    jobs.broker.restart(Duration.ofMillis(10_500));
    jobs.expect(
        """
        SCHEDULE.SET q s EVERY 1000 JOB x
        +0
        QUEUE.COUNTS q => {"waiting": 1,...
        SCHEDULE.GET q s => {"name": "s", "every": 1000, "count": 1, "next": 1893456011000, "job": {"name": "s", "payload": "x", "priority": 0, "attempts": 1}}
        """);
  }

  @Test
  void startEndAndLimitBoundASchedule() {
    jobs.expect(
        """
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 2 JOB x => 1893456000000
        SCHEDULE.SET q short CRON "* * * * * *" START 1893456002000 END 1893456002999 JOB x => 1893456002000
        SCHEDULE.LIST q COUNT 1 => [1, [{"name": "twice"...
        +0
        +100
        +1900
        +1000
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 2 JOB x => nil
        QUEUE.COUNTS q => {"waiting": 3,...
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 3 JOB x => 1893456003100
        SCHEDULE.SET q twice EVERY 70 JOB x => 1893456003070
        SCHEDULE.DEL q twice => 1
        SCHEDULE.DEL q twice => 0
        SCHEDULE.GET q twice => nil
        """);
  }

  @Test
  void dedupKeepsTicksFromPilingUp() {
    jobs.expect(
        "SCHEDULE.SET q s EVERY 10 JOB x DEDUP s\n+10\n+10\n+10\nQUEUE.COUNTS q => {\"waiting\": 1,...");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 6 * * MON    | 2021-11-01T07:00-04:00 | 2021-11-08T06:00-05:00 2021-11-15T06:00-05:00
          30 1 * * *     | 2021-11-07T00:00-04:00 | 2021-11-07T01:30-04:00 2021-11-08T01:30-05:00
          30 1 * * *     | 2021-11-07T01:10-05:00 | 2021-11-08T01:30-05:00
          15,30 2 * * *  | 2022-03-13T00:00-05:00 | 2022-03-13T03:00-04:00 2022-03-14T02:15-04:00
          30 * * * *     | 2021-11-07T01:00-04:00 | 2021-11-07T01:30-04:00 2021-11-07T01:30-05:00 2021-11-07T02:30-05:00
          0 * * * *      | 2022-03-13T00:30-05:00 | 2022-03-13T01:00-05:00 2022-03-13T03:00-04:00 2022-03-13T04:00-04:00
          0 0 13 * fri   | 2022-01-01T00:00-05:00 | 2022-01-07T00:00-05:00 2022-01-13T00:00-05:00 2022-01-14T00:00-05:00
          0 0 L feb ?    | 2023-03-01T00:00-05:00 | 2024-02-29T00:00-05:00 2025-02-28T00:00-05:00
          0 0 29 2 *     | 2021-03-01T00:00-05:00 | 2024-02-29T00:00-05:00 2028-02-29T00:00-05:00
          0 9 * * 6-7    | 2022-01-03T00:00-05:00 | 2022-01-08T09:00-05:00 2022-01-09T09:00-05:00 2022-01-15T09:00-05:00
          0 9 * * SUN-TUE | 2022-01-05T00:00-05:00 | 2022-01-09T09:00-05:00 2022-01-10T09:00-05:00 2022-01-11T09:00-05:00
          0 9 * * 0      | 2022-01-03T00:00-05:00 | 2022-01-09T09:00-05:00 2022-01-16T09:00-05:00
          */20 0 0 * * * | 2022-01-01T00:00-05:00 | 2022-01-01T00:00:20-05:00 2022-01-01T00:00:40-05:00 2022-01-02T00:00-05:00
          """)
  void cronTicksInNewYork(String cron, OffsetDateTime from, String ticks) {
    ManualClock clock = new ManualClock(from.toInstant());
    try (Broker broker = Broker.builder().clock(clock).build()) {
      broker.call("SCHEDULE.SET", "q", "s", "CRON", cron, "TZ", "America/New_York", "JOB", "x");
      for (String tick : ticks.split(" ", -1)) {
        long nextMillis = broker.call("SCHEDULE.GET", "q", "s").asMap().get("next").asLong();
        assertThat(Instant.ofEpochMilli(nextMillis))
            .isEqualTo(OffsetDateTime.parse(tick).toInstant());
        clock.advance(Duration.ofMillis(nextMillis - clock.wallMillis()));
        assertThat(
                broker
                    .call("JOB.TAKE", "q", "COUNT", 2, "LEASE", Duration.ofDays(9999).toMillis())
                    .asList())
            .hasSize(1);
      }
    }
  }

  @Test
  void badSchedulesAreRefused() {
    jobs.expect(
        """
        SCHEDULE.SET q s CRON "* * *" JOB x => -ERR a cron expression has five fields, or six with seconds first
        SCHEDULE.SET q s CRON "61 * * * *" JOB x => -ERR invalid cron expression: ...
        SCHEDULE.SET q s CRON "*/0 * * * *" JOB x => -ERR invalid cron expression: ...
        SCHEDULE.SET q s CRON "0 0 30 2 *" JOB x => -ERR the cron expression matches no date
        SCHEDULE.SET q s CRON "* * * * *" TZ Mars/Olympus JOB x => -ERR unknown time zone 'Mars/Olympus'
        SCHEDULE.SET q s EVERY 0 JOB x => -ERR EVERY must be...
        SCHEDULE.SET q s EVERY 5 JOB x ID a => -ERR syntax error at 'ID'
        EXISTS q => 0
        SCHEDULE.SET q s CRON "0 0 1 1 *" TZ Europe/Paris START 253402300799999 END 253402300799999 JOB x => nil
        """);
  }
}
