package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.Logs.logOf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Schedules that another version, or a JVM with other time zones, has stored. */
class StoredScheduleTest {
  private static final String KNOWN = "Europe/Paris";
  private static final String UNKNOWN = "Europe/Pxris";

  private final ManualClock clock = new ManualClock(TestBroker.START);
  private ListJournal journal = new ListJournal(List.of());
  private Broker broker =
      Broker.builder()
          .customize(EngineAssembly.class, parts -> parts.journal(journal))
          .clock(clock)
          .build();

  @AfterEach
  void close() {
    broker.close();
    assertThat(journal.resetCause()).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "/20 9 * * *,      01-01T09:00 01-01T09:20",
    "+5 +9-+10 * * *,  01-01T09:05 01-01T10:05",
    "0 9-10- * * *,    01-01T09:00 01-01T10:00",
    "0 9-13/2/3 * * *, 01-01T09:00 01-01T11:00",
    "0 9/3/ * * *,     01-01T09:00 01-01T12:00",
    "0 9 5l * ?,       01-31T09:00 02-28T09:00",
    "0 9 L-3 * *,      01-28T09:00 02-25T09:00",
    "0 9 * * 1-6/TUE,  01-02T09:00 01-04T09:00",
    "0|30 9|17 * * *,  01-01T09:00 01-01T17:30 01-02T09:00",
    "0 9 * * 3||,      01-02T09:00 01-09T09:00"
  })
  void whatFormat1AcceptedTicksAsItDid(String cron, String times) {
    List<Instant> ticks =
        List.of(times.split(" ")).stream()
            .map(time -> Instant.parse("2030-" + time + ":00Z"))
            .toList();
    open(format1(cron, "UTC", ticks.get(0)));
    for (Instant tick : ticks) {
      assertThat(next()).isEqualTo(tick);
      clock.advance(Duration.ofMillis(tick.toEpochMilli() - clock.wallMillis()));
    }
    assertThat(waiting("q")).isEqualTo(ticks.size());
  }

  @Test
  void aMonthEndThatFormat1PlannedToSkipTicks() {
    clock.skip(Duration.ofDays(29));
    open(format1("0 9 15,L * *", "UTC", Instant.parse("2030-02-15T09:00:00Z")));
    assertThat(next()).isEqualTo("2030-01-31T09:00:00Z");
    assertThat(schedule().get("count").asLong()).isEqualTo(7);
  }

  @ParameterizedTest
  @CsvSource({
    "0 9 * * *, Europe/Pxris, 0, unknown time zone 'Europe/Pxris'",
    "0 9 * * *, Europe/Pxris, 3, unknown time zone 'Europe/Pxris'",
    "@fortnightly, UTC, 0, invalid cron expression: unknown macro '@fortnightly'"
  })
  void whatCannotBeEvaluatedIsSetAsideAndLoggedOnce(
      String cron, String zone, int daysDown, String error) {
    clock.skip(Duration.ofDays(daysDown));
    String log =
        logOf(
            () -> {
              open(format1(cron, zone, Instant.parse("2030-01-01T09:00:00Z")));
              run("SCHEDULE.SET q other EVERY 3600000 JOB x");
              clock.advance(Duration.ofDays(2));
              open(journal.records());
              open(ListJournal.recordsOf(journal.freeze()));
              broker.call("RESTORE", "q", 0, broker.call("DUMP", "q").asBytes(), "REPLACE");
              clock.advance(Duration.ofDays(1));
            });

    assertThat(log).containsOnlyOnce("The schedule \"s\" of the queue \"q\"").contains(error);
    assertThat(waiting("q")).isEqualTo(72);
    assertThat(schedule()).doesNotContainKey("next");
    assertThat(schedule().get("error").asString()).isEqualTo(error);
    assertThat(run("SCHEDULE.LIST q")).containsOnlyOnce("\"error\"");
  }

  @Test
  void itGoesOnWhenItIsSetAgain() {
    open(format1("0 9 * * *", UNKNOWN, Instant.parse("2030-01-01T08:00:00Z")));
    broker.call("SCHEDULE.SET", "q", "s", "CRON", "0 9 * * *", "TZ", KNOWN, "JOB", "x");
    clock.advance(Duration.ofDays(2));
    assertThat(waiting("q")).isEqualTo(2);
    assertThat(schedule()).doesNotContainKey("error");
  }

  @Test
  void itGoesOnWhereItsZoneIsKnownWithOneJobForTheTicksThatItMissed() {
    for (int i = 0; i < 300; i++) {
      broker.call("SCHEDULE.SET", "q", "s" + i, "CRON", "0 9 * * *", "TZ", KNOWN, "JOB", "x");
    }
    clock.advance(Duration.ofDays(1));
    logOf(() -> open(withZone(KNOWN, UNKNOWN)));
    clock.advance(Duration.ofDays(3));
    assertThat(waiting("q")).isEqualTo(300);

    open(withZone(UNKNOWN, KNOWN));
    assertThat(waiting("q")).isEqualTo(600);
    clock.advance(Duration.ofDays(1));
    assertThat(waiting("q")).isEqualTo(900);
    assertThat(run("SCHEDULE.LIST q COUNT 300")).doesNotContain("error");
  }

  /** The journal as a JVM sees it that knows one zone more, or one less. */
  private List<byte[]> withZone(String from, String to) {
    return journal.records().stream()
        .map(record -> Bytes.of(Bytes.text(record).replace(from, to)))
        .toList();
  }

  /** The journal of a queue q with a schedule s that has ticked seven times. */
  private static List<byte[]> format1(String cron, String zone, Instant next) {
    EffectWriter out = new EffectWriter();
    // Create a queue in database 0, and put a schedule in it.
    out.putLong(4).putLong(0).putBytes(Bytes.of("q")).putLong(6).putLong(24 + 17);
    out.putBytes(Bytes.of("s")).putLong(next.toEpochMilli()).putLong(7);
    // It has no interval, start, end or limit, and its job has no options.
    out.putLong(0).putLong(0).putLong(0).putLong(0);
    out.putBytes(Bytes.of(zone)).putBoolean(true).putBytes(Bytes.of(cron));
    out.putBytes(Bytes.of("x")).putLong(0).putLong(0);
    return List.of(out.toBytes());
  }

  private void open(List<byte[]> records) {
    close();
    journal = new ListJournal(records);
    broker =
        Broker.builder()
            .customize(EngineAssembly.class, parts -> parts.journal(journal))
            .clock(clock)
            .build();
    broker.unwrap(Engine.class).fireDueTimers();
  }

  private String run(String line) {
    return TestBroker.run(broker, line);
  }

  private Map<String, Reply> schedule() {
    return broker.call("SCHEDULE.GET", "q", "s").asMap();
  }

  private Instant next() {
    return Instant.ofEpochMilli(schedule().get("next").asLong());
  }

  private long waiting(String queue) {
    return broker.call("QUEUE.COUNTS", queue).asMap().get("waiting").asLong();
  }
}
