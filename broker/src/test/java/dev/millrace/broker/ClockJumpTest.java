package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.time.Clock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Someone sets the wall clock, while monotonic time stands still. */
class ClockJumpTest {
  private static final class WallClock implements Clock {
    final AtomicLong millis = new AtomicLong(TestBroker.START.toEpochMilli());

    @Override
    public long wallMillis() {
      return millis.get();
    }

    @Override
    public long monotonicNanos() {
      return 0;
    }

    @Override
    public int slackMillis() {
      return 0;
    }

    @Override
    public long nanosUntil(long wallMillis) {
      return wallMillis <= millis.get() ? 0 : Long.MAX_VALUE;
    }
  }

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
    broker.engine().fireDueTimers();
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
    for (String queue : List.of("reminders", "leased", "delayed", "ticks")) {
      assertThat(take(queue)).as(queue).isEmpty();
    }
    assertThat(run("JOB.DONE leased job " + token)).isEqualTo("OK");
    run("JOB.ADD delayed fresh");
    assertThat(take("delayed")).hasSize(1);
  }

  @Test
  void aScheduleThatTickedUnderAWrongClockWaitsUntilItIsSetAfresh() {
    jump(YEAR);
    assertThat(take("ticks")).hasSize(1);
    jump(YEAR.negated());
    jump(Duration.ofHours(1));
    assertThat(take("ticks")).isEmpty();

    run("SCHEDULE.DEL ticks minutely");
    run("SCHEDULE.SET ticks minutely EVERY 60000 JOB tick");
    jump(Duration.ofMinutes(1));
    assertThat(take("ticks")).hasSize(1);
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
