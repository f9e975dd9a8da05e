package dev.millrace.broker.internal.handler.job;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.lifecycle.BeforeTry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Time in which a holder could not reach the broker counts against no lease or timeout. */
class DowntimeTest {
  private TestBroker broker;

  @BeforeEach
  @BeforeTry
  void open() {
    broker = new TestBroker();
  }

  @AfterEach
  @AfterTry
  void close() {
    broker.close();
  }

  @Test
  void aStoppedBrokerLapsesNoLeaseAndStartsNoLaterJobOfTheGroup() {
    broker.run("JOB.ADD q first ID a GROUP g");
    broker.run("JOB.ADD q second ID b GROUP g");
    String token = take();
    broker.advance(ofSeconds(5));

    broker.stall(ofSeconds(33));
    assertThat(broker.run("JOB.TAKE q")).as("before the timers").isEqualTo("[]");
    broker.advance(ofSeconds(20));

    assertThat(broker.run("JOB.TAKE q")).isEqualTo("[]");
    assertThat(broker.run("JOB.DONE q a " + token)).isEqualTo("OK");
  }

  @Test
  void aDeadWorkersJobComesBackWhenTheRestOfItsLeaseHasRun() {
    broker.run("JOB.ADD q x ID a");
    take();
    broker.advance(ofSeconds(10));
    broker.stall(Duration.ofHours(8));

    broker.advance(ofSeconds(18));
    assertThat(state()).isEqualTo("active");
    broker.advance(ofSeconds(2));
    assertThat(state()).isEqualTo("waiting");
  }

  @Test
  void aLeaseThatBeganAfterThePauseGetsNothingForIt() {
    broker.run("JOB.ADD q x ID a");
    broker.run("SET mortal x EX 1000");
    broker.stall(ofSeconds(100));
    broker.advance(ZERO);
    take();

    broker.advance(ofSeconds(30));
    assertThat(state()).isEqualTo("waiting");
  }

  @Test
  void aRenewedLeaseGetsNothingForAnEarlierPause() {
    broker.run("JOB.ADD q x ID a");
    String token = take();
    broker.stall(ofSeconds(20));
    broker.advance(ZERO);
    assertThat(broker.run("JOB.RENEW q 30000 a " + token)).contains("OK");

    broker.advance(ofSeconds(30));
    assertThat(state()).isEqualTo("waiting");
  }

  @Test
  void aTimeoutCountsOnlyTheTimeThatTheBrokerRan() {
    broker.run("JOB.ADD q x ID a TIMEOUT 10000 ATTEMPTS 1");
    take();
    broker.stall(ofSeconds(33));
    broker.advance(ofSeconds(8));
    assertThat(state()).isEqualTo("active");

    broker.restart(ZERO);
    broker.advance(ZERO);
    assertThat(state()).isEqualTo("active");
    broker.advance(ofSeconds(2));
    assertThat(state()).isEqualTo("failed");
  }

  @Test
  void aCancelledJobKeepsItsGroupsSlotThroughAPause() {
    broker.run("JOB.ADD q first ID a GROUP g");
    broker.run("JOB.ADD q second ID b GROUP g");
    take();
    broker.stall(ofSeconds(33));
    broker.run("JOB.CANCEL q a");

    broker.advance(ofSeconds(20));
    assertThat(broker.run("JOB.TAKE q")).isEqualTo("[]");
    broker.advance(ofSeconds(10));
    assertThat(broker.run("JOB.TAKE q")).contains("second");
  }

  @Test
  void aClientPauseLapsesNoLease() {
    broker.run("JOB.ADD q x ID a");
    take();
    broker.run("CLIENT PAUSE 40000 WRITE");
    broker.advance(ofSeconds(40));

    expectLapseAfter(ofSeconds(30));
  }

  @Test
  void refusedWritesLapseNoLease() {
    broker.run("JOB.ADD q x ID a");
    String token = take();
    broker.journal().refuseWrites("the disk has failed");
    assertThat(broker.run("JOB.RENEW q 30000 a " + token)).startsWith("-MISCONF");
    broker.advance(ofSeconds(40));
    broker.journal().refuseWrites(null);
    broker.advance(ZERO);

    expectLapseAfter(ofSeconds(30));
  }

  @Test
  void aLongScriptLapsesNoLease() {
    broker.run("CONFIG SET busy-reply-threshold 1");
    broker.run("JOB.ADD q x ID a");
    take();
    Thread script = new Thread(() -> TestBroker.run(broker.broker(), "EVAL while(1)do\tend 0"));
    script.start();
    while (!broker.run("PING").startsWith("-BUSY")) {
      Thread.onSpinWait();
    }
    broker.advance(ofSeconds(40));
    broker.run("SCRIPT KILL");
    while (broker.run("PING").startsWith("-BUSY")) {
      Thread.onSpinWait();
    }

    expectLapseAfter(ofSeconds(30));
  }

  @Test
  void keysExpireAndDelaysEndByTheWallClock() {
    broker.run("SET lock owner PX 30000");
    broker.run("JOB.ADD q x ID a DELAY 30000");
    broker.stall(ofSeconds(33));
    broker.advance(ZERO);

    assertThat(broker.run("EXISTS lock")).isEqualTo("0");
    assertThat(state()).isEqualTo("waiting");
  }

  @Test
  void downtimeThatIsDeclaredAheadIsAllowedForOnce() {
    broker.run("JOB.ADD q x ID a");
    take();
    Engine engine = broker.broker().unwrap(Engine.class);
    long nowMillis = TestBroker.START.toEpochMilli();
    engine.run(() -> engine.keyspace().stepClock().downtime().add(nowMillis, nowMillis + 100_000));
    broker.advance(ofSeconds(50));
    broker.advance(ofSeconds(50));

    expectLapseAfter(ofSeconds(30));
  }

  /** Each pause may go unnoticed for a second at most, and none earns more than its length. */
  @Property(tries = 40, seed = "9")
  void repeatedPausesNeitherShortenALeaseMuchNorLengthenIt(
      @ForAll @Size(min = 1, max = 6) List<@IntRange(min = 1, max = 90_000) Integer> pauses) {
    broker.run("JOB.ADD q x ID a");
    take();
    int ranSeconds = 0;
    while (state().equals("active") && ranSeconds <= 30) {
      if (ranSeconds % 5 == 0 && ranSeconds / 5 < pauses.size()) {
        broker.stall(ofMillis(pauses.get(ranSeconds / 5)));
      }
      broker.advance(ofSeconds(1));
      ranSeconds++;
    }
    assertThat(ranSeconds).isBetween(29 - pauses.size(), 30);
  }

  private void expectLapseAfter(Duration rest) {
    broker.advance(rest.minusMillis(1));
    assertThat(state()).isEqualTo("active");
    broker.advance(ofMillis(1));
    assertThat(state()).isEqualTo("waiting");
  }

  private String take() {
    List<Reply> jobs = broker.call("JOB.TAKE", "q").asList();
    return jobs.get(0).asList().get(1).asString();
  }

  private String state() {
    return broker.call("JOB.GET", "q", "a").asMap().get("state").asString();
  }
}
