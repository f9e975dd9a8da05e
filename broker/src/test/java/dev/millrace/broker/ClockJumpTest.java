package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.engine.Engine;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Someone sets the wall clock, while monotonic time stands still. */
class ClockJumpTest {
  private static final Duration YEAR = Duration.ofDays(365);

  @TempDir Path directory;
  private final WallClock clock = new WallClock();
  private Broker broker;
  private String token;

  @BeforeEach
  void fill() {
    open();
    run("SET mortal value EX 100");
    run("EXPIRY.ROUTE SET route remind:* reminders");
    run("SET remind:1 message EX 100");
    run("XADD stream * n 1");
    run("JOB.ADD leased work ID job");
    token = take("leased").get(0).asList().get(1).asString();
    run("JOB.ADD delayed work DELAY 60000");
    run("SCHEDULE.SET ticks minutely EVERY 60000 JOB tick");
  }

  @AfterEach
  void close() {
    broker.close();
  }

  private void open() {
    broker = Broker.builder().directory(directory).clock(clock).build();
  }

  private String run(String line) {
    return TestBroker.run(broker, line);
  }

  private List<Reply> take(String queue) {
    return broker.call("JOB.TAKE", queue, "COUNT", 100).asList();
  }

  private void jump(Duration step) {
    clock.millis.addAndGet(step.toMillis());
    broker.unwrap(Engine.class).fireDueTimers();
  }

  @Test
  void aJumpForwardMakesDeadlinesDueOnceAndLosesNoJob() {
    CompletableFuture<Reply> blocked = broker.callAsync("BLPOP", "list", 10);
    jump(YEAR);

    assertThat(run("EXISTS mortal")).isEqualTo("0");
    assertThat(take("leased")).isEmpty();
    assertThat(run("JOB.DONE leased job " + token)).isEqualTo("OK");
    for (String queue : List.of("reminders", "delayed", "ticks")) {
      assertThat(take(queue)).as(queue).hasSize(1);
    }
    run("RPUSH list element");
    assertThat(blocked.join().asList()).hasSize(2);
  }

  @Test
  void aJumpBackPostponesDeadlinesAndKeepsIdsRising() {
    jump(YEAR.negated());

    assertThat(broker.call("TTL", "mortal").asLong()).isEqualTo(YEAR.toSeconds() + 100);
    assertThat(run("XADD stream * n 2")).isEqualTo("\"" + TestBroker.START.toEpochMilli() + "-1\"");
    jump(Duration.ofHours(1));
    for (String queue : List.of("reminders", "leased", "delayed")) {
      assertThat(take(queue)).as(queue).isEmpty();
    }
    assertThat(take("ticks")).hasSize(1);
    assertThat(run("JOB.DONE leased job " + token)).isEqualTo("OK");
    run("JOB.ADD delayed fresh");
    assertThat(take("delayed")).hasSize(1);
  }

  @Test
  void aScheduleThatTickedUnderAWrongClockGoesOn() {
    jump(YEAR);
    assertThat(take("ticks")).hasSize(1);
    jump(YEAR.negated());
    assertThat(take("ticks")).isEmpty();
    jump(Duration.ofMinutes(1));
    assertThat(take("ticks")).hasSize(1);
  }

  /** The schedule has just ticked, at midnight on the first of February. */
  @ParameterizedTest
  @CsvSource({
    "EVERY, 1000,        P1D,    2030-01-31T00:00:01Z",
    "EVERY, 1000,        PT5S,   2030-01-31T23:59:56Z",
    "EVERY, 3600000,     PT29M,  2030-02-01T01:00:00Z",
    "EVERY, 3600000,     PT100M, 2030-01-31T23:00:00Z",
    "CRON,  * * * * * *, PT60S,  2030-02-01T00:00:01Z",
    "CRON,  * * * * *,   PT45S,  2030-02-01T00:01:00Z",
    "CRON,  * * * * *,   P1D,    2030-01-31T00:01:00Z",
    "CRON,  @daily,      PT12H,  2030-02-02T00:00:00Z",
    "CRON,  @daily,      PT25H,  2030-01-31T00:00:00Z",
    "CRON,  @monthly,    P2D,    2030-03-01T00:00:00Z",
    "CRON,  @monthly,    P365D,  2029-03-01T00:00:00Z"
  })
  void aSmallCorrectionRepeatsNoTickAndALargeOneIsFollowed(
      String kind, String rule, Duration correction, Instant next) {
    Object[] upsert = {"q", "s", kind, rule, "JOB", "x"};
    for (String way : List.of("running", "set again", "restarted")) {
      clock.millis.set(TestBroker.START.toEpochMilli());
      run("FLUSHALL");
      broker.call("SCHEDULE.SET", upsert);
      jump(Duration.ofDays(31));
      assertThat(take("q")).as(way).hasSize(1);

      if (way.equals("restarted")) {
        broker.close();
        clock.millis.addAndGet(-correction.toMillis());
        open();
      } else {
        clock.millis.addAndGet(-correction.toMillis());
      }
      if (way.equals("set again")) {
        assertThat(broker.call("SCHEDULE.SET", upsert).asLong()).isEqualTo(next.toEpochMilli());
      }
      jump(Duration.ZERO);
      jump(Duration.ofMillis(next.toEpochMilli() - clock.wallMillis() - 1));
      assertThat(ticks("q")).as(way).isEqualTo(1);
      jump(Duration.ofMillis(1));
      assertThat(ticks("q")).as(way).isEqualTo(2);
    }
  }

  @Test
  void aTickThatHasNeverRunIsNotSkippedAfterASmallCorrection() {
    broker.call("SCHEDULE.SET", "q", "s", "CRON", "@yearly", "JOB", "x");
    jump(Duration.ofSeconds(-5));
    jump(Duration.ofSeconds(5));
    assertThat(ticks("q")).isEqualTo(1);
  }

  @Test
  void everyScheduleOfAQueueFollowsTheClockBackButNoneTicksBeforeItsStart() {
    for (int i = 0; i < 500; i++) {
      run("SCHEDULE.SET q s" + i + " EVERY 1000 JOB x");
    }
    run("SCHEDULE.SET q s EVERY 1000 START " + (clock.wallMillis() + 1) + " JOB x");
    jump(Duration.ofDays(-1));
    jump(Duration.ofSeconds(1));
    assertThat(broker.call("QUEUE.COUNTS", "q").asMap().get("waiting").asLong()).isEqualTo(500);
    assertThat(ticks("q")).isZero();
  }

  @Test
  void theTimerThreadNoticesACorrectionByItself() {
    run("SCHEDULE.SET q s EVERY 1000 JOB x");
    long nextMillis = clock.millis.addAndGet(-Duration.ofDays(1).toMillis()) + 1000;
    while (next("q") > TestBroker.START.toEpochMilli()) {
      LockSupport.parkNanos(1_000_000);
    }
    assertThat(next("q")).isEqualTo(nextMillis);
  }

  private long next(String queue) {
    return broker.call("SCHEDULE.GET", queue, "s").asMap().get("next").asLong();
  }

  private long ticks(String queue) {
    return broker.call("SCHEDULE.GET", queue, "s").asMap().get("count").asLong();
  }

  @Test
  void theJournalKeepsEveryWriteAcrossJumpsAndRestarts() {
    List<Duration> jumps = List.of(YEAR.negated(), YEAR.multipliedBy(3), YEAR.multipliedBy(-9));
    for (Duration step : jumps) {
      run("JOB.ADD kept before");
      run("SAVE");
      jump(step);
      run("JOB.ADD kept after");
      broker.close();
      clock.millis.addAndGet(step.toMillis());
      open();
    }
    assertThat(take("kept")).hasSize(2 * jumps.size());
  }
}
