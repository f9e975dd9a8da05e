package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CronTest {
  /** A Tuesday. */
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

  @AutoClose private final Broker broker = Broker.builder().clock(new ManualClock(START)).build();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          0 9 15,L * *        | 2030-01-15T09:00 2030-01-31T09:00 2030-02-15T09:00 2030-02-28T09:00
          0 9 25-L feb *      | 2030-02-25T09:00 2030-02-26T09:00 2030-02-27T09:00 2030-02-28T09:00 2031-02-25T09:00
          0 9 1,L-2 * *       | 2030-01-01T09:00 2030-01-29T09:00 2030-02-01T09:00 2030-02-26T09:00
          0 9 * * SAT#1       | 2030-01-05T09:00 2030-02-02T09:00 2030-03-02T09:00
          0 9 ? * 1#1,mon#3   | 2030-01-07T09:00 2030-01-21T09:00 2030-02-04T09:00
          0 9 * * 5L          | 2030-01-25T09:00 2030-02-22T09:00 2030-03-29T09:00
          0 9 30 * FRIL,7L    | 2030-01-25T09:00 2030-01-27T09:00 2030-01-30T09:00 2030-02-22T09:00
          0 9 * * H(5-5)L     | 2030-01-25T09:00 2030-02-22T09:00
          0 9 * 2 1#5         | 2044-02-29T09:00 2072-02-29T09:00 2112-02-29T09:00
          */60 * * * *        | 2030-01-01T01:00 2030-01-01T02:00
          0 */99999999999 * * * | 2030-01-02T00:00 2030-01-03T00:00
          0 9 * * SAT-SUN     | 2030-01-05T09:00 2030-01-06T09:00 2030-01-12T09:00
          0 9 * * SUN-SUN     | 2030-01-06T09:00 2030-01-13T09:00
          0 9 * * 5/2         | 2030-01-04T09:00 2030-01-06T09:00 2030-01-11T09:00
          0 9 */1 * MON       | 2030-01-07T09:00 2030-01-14T09:00
          0 9 */2 * WED       | 2030-01-01T09:00 2030-01-02T09:00 2030-01-03T09:00 2030-01-05T09:00
          @yearly             | 2031-01-01T00:00 2032-01-01T00:00
          @annually           | 2031-01-01T00:00 2032-01-01T00:00
          @monthly            | 2030-02-01T00:00 2030-03-01T00:00
          @weekly             | 2030-01-06T00:00 2030-01-13T00:00
          @weekdays           | 2030-01-02T00:00 2030-01-03T00:00 2030-01-04T00:00 2030-01-07T00:00
          @weekends           | 2030-01-05T00:00 2030-01-06T00:00 2030-01-12T00:00
          @daily              | 2030-01-02T00:00 2030-01-03T00:00
          @MIDNIGHT           | 2030-01-02T00:00 2030-01-03T00:00
          @hourly             | 2030-01-01T01:00 2030-01-01T02:00
          @minutely           | 2030-01-01T00:01 2030-01-01T00:02
          @secondly           | 2030-01-01T00:00:01 2030-01-01T00:00:02
          """)
  void ticksInUtc(String cron, String ticks) {
    assertTicks(
        cron,
        "UTC",
        START,
        Arrays.stream(ticks.split(" "))
            .map(tick -> LocalDateTime.parse(tick).toInstant(ZoneOffset.UTC))
            .toList());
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
          0 */1 * * *    | 2021-11-07T00:30-04:00 | 2021-11-07T01:00-04:00 2021-11-07T01:00-05:00 2021-11-07T02:00-05:00
          0 0-23 * * *   | 2021-11-07T00:30-04:00 | 2021-11-07T01:00-04:00 2021-11-07T01:00-05:00 2021-11-07T02:00-05:00
          """)
  void ticksInNewYork(String cron, OffsetDateTime from, String ticks) {
    assertTicks(
        cron,
        "America/New_York",
        from.toInstant(),
        Arrays.stream(ticks.split(" "))
            .map(tick -> OffsetDateTime.parse(tick).toInstant())
            .toList());
  }

  @ParameterizedTest
  @CsvSource({
    "utc, UTC, 12:00",
    "gmt, GMT, 12:00",
    "europe/PARIS, Europe/Paris, 11:00",
    "etc/gmt+2, Etc/GMT+2, 14:00",
    "utc+3, UTC+3, 09:00",
    "UTC+5:30, UTC+05:30, 06:30",
    "+01:00, +01:00, 11:00",
    "est, -05:00, 17:00"
  })
  void zonesAreReadInAnyLetterCase(String zone, String shown, String noonInUtc) {
    long next =
        broker
            .call("SCHEDULE.SET", "q", "s", "CRON", "0 12 * * *", "TZ", zone, "JOB", "x")
            .asLong();
    assertThat(Instant.ofEpochMilli(next)).isEqualTo("2030-01-01T" + noonInUtc + ":00Z");
    assertThat(broker.call("SCHEDULE.GET", "q", "s").asMap().get("tz").asString()).isEqualTo(shown);
  }

  @Test
  void theNameOfAScheduleDecidesWhatHStandsFor() {
    Set<Long> minutes = new HashSet<>();
    for (int i = 0; i < 200; i++) {
      minutes.add(
          Duration.ofMillis(set("s" + i, "H(10-19) 5 * * *") - START.toEpochMilli()).toMinutes());
    }
    assertThat(minutes).hasSize(10).allMatch(minute -> minute >= 310 && minute <= 319);
  }

  /** Stored schedules rely on these very values. */
  @Test
  void hStandsForTheSameValueAtEveryTick() {
    assertThat(ticks("H H H * *", "UTC", START, 2))
        .map(Instant::toString)
        .containsExactly("2030-01-14T22:22:00Z", "2030-02-14T22:22:00Z");
    assertThat(ticks("H/20 5 * * *", "UTC", START, 4))
        .map(Instant::toString)
        .containsExactly(
            "2030-01-01T05:02:00Z",
            "2030-01-01T05:22:00Z",
            "2030-01-01T05:42:00Z",
            "2030-01-02T05:02:00Z");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          60 * * * *      | '60' in the minute field must be a number from 0 to 59
          0 0 0 * *       | '0' in the day field must be a number from 1 to 31
          0 0 15W * *     | '15W' in the day field must be a number
          0 0 5L * *      | '5L' in the day field must be a number
          0 0 L-40 * *    | 'L-40' in the day field must have a number of days
          0 0 * JUNE *    | 'JUNE' in the month field must be a number from 1 to 12 or a name
          0 22-2 * * *    | '22-2' in the hour field is no ascending range
          H(70-80) * * * * | 'H(70-80)' in the minute field is no ascending range
          */0 * * * *     | '*/0' in the minute field has a step of 0
          1,,2 * * * *    | '' in the minute field is no value, range or step
          /5 * * * *      | '/5' in the minute field is no value, range or step
          0 0 * * L       | 'L' in the weekday field must have one weekday before L
          0 0 * * 1-5L    | '1-5L' in the weekday field must have one weekday before L
          0 0 * * 1#6     | '1#6' in the weekday field must have a number from 1 to 5 after #
          @reboot         | unknown macro '@reboot'
          0 0 0 1 1 * 2030 | five fields, or six
          0 0 31 2,4 *    | matches no date
          0 0 L-29 2 *    | matches no date
          """)
  void anErrorNamesWhatIsWrong(String cron, String error) {
    assertThatThrownBy(() -> set("s", cron))
        .hasMessageStartingWith("ERR ")
        .hasMessageContaining(error);
  }

  @Test
  void anExpressionHasAtMost1024Characters() {
    String longest = "1,".repeat(507) + "30 * * * *";
    assertThat(longest).hasSize(1024);
    assertThat(set("s", longest)).isEqualTo(START.plusSeconds(60).toEpochMilli());
    assertThatThrownBy(() -> set("s", "0" + longest)).hasMessageContaining("at most 1024");
  }

  private long set(String name, String cron) {
    return broker.call("SCHEDULE.SET", "q", name, "CRON", cron, "JOB", "x").asLong();
  }

  private static void assertTicks(String cron, String zone, Instant from, List<Instant> expected) {
    assertThat(ticks(cron, zone, from, expected.size())).isEqualTo(expected);
  }

  /** Lets the schedule run, and checks that each tick adds one job. */
  private static List<Instant> ticks(String cron, String zone, Instant from, int count) {
    List<Instant> ticks = new ArrayList<>();
    ManualClock clock = new ManualClock(from);
    try (Broker broker = Broker.builder().clock(clock).build()) {
      broker.call("SCHEDULE.SET", "q", "s", "CRON", cron, "TZ", zone, "JOB", "x");
      while (ticks.size() < count) {
        long nextMillis = broker.call("SCHEDULE.GET", "q", "s").asMap().get("next").asLong();
        clock.advance(Duration.ofMillis(nextMillis - clock.wallMillis()));
        ticks.add(Instant.ofEpochMilli(nextMillis));
        assertThat(broker.call("QUEUE.COUNTS", "q").asMap().get("waiting").asLong())
            .isEqualTo(ticks.size());
      }
    }
    return ticks;
  }
}
