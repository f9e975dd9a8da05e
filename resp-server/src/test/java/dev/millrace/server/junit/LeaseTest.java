package dev.millrace.server.junit;

import static java.time.Duration.ofDays;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a leap of the clock does to jobs that are held. */
@MillraceTest(manualClock = true)
class LeaseTest {
  private MillraceServer redis;
  private BrokerConnection worker;

  @BeforeEach
  void connect() {
    worker = redis.broker().connect();
  }

  @AfterEach
  void hangUp() {
    worker.close();
  }

  @Test
  void onlyTheJobOfAWorkerThatHasGoneLapses() {
    redis.call("JOB.ADD", "q", "x", "ID", "kept", "TIMEOUT", 60_000);
    redis.call("JOB.ADD", "q", "x", "ID", "left");
    redis.call("JOB.ADD", "q", "x", "ID", "direct");
    String token = take(worker);
    try (BrokerConnection other = redis.broker().connect()) {
      take(other);
    }
    take(redis);

    redis.advance(ofDays(36_500));

    assertThat(List.of(state("kept"), state("left"), state("direct")))
        .containsExactly("active", "waiting", "waiting");
    worker.call("JOB.DONE", "q", "kept", token);
  }

  @Test
  void aJobThatIsTakenOnTheWayStaysToo() {
    redis.call("JOB.ADD", "q", "x", "ID", "a", "DELAY", 60_000, "TIMEOUT", 1000);
    var taken = worker.callAsync("JOB.TAKE", "q", "BLOCK", 0);

    redis.advance(ofHours(24));

    worker.call("JOB.DONE", "q", "a", tokenOf(taken.join()));
  }

  @Test
  void aSocketThatHasJustClosedCountsAsGone() throws IOException {
    for (int round = 0; round < 50; round++) {
      redis.reset();
      redis.call("JOB.ADD", "q", "x", "ID", "a");
      try (Wire socket = new Wire(redis.port())) {
        socket.ask("JOB.TAKE q");
        redis.advance(ofHours(1));
        assertThat(state("a")).isEqualTo("active");
      }
      redis.advance(ofSeconds(30));
      assertThat(state("a")).isEqualTo("waiting");
    }
  }

  @Test
  void aRenewalOrAScriptAlsoShowsWhoseTheJobIs() {
    redis.call("JOB.ADD", "q", "x", "ID", "renewed");
    redis.call("JOB.ADD", "q", "x", "ID", "scripted");
    worker.call("JOB.RENEW", "q", 1000, "renewed", take(redis));
    worker.call("EVAL", "return redis.call('JOB.TAKE', KEYS[1])", 1, "q");

    redis.advance(ofHours(1));

    assertThat(List.of(state("renewed"), state("scripted"))).containsOnly("active");
  }

  @Test
  void aCancelledJobKeepsItsGroupUntilItsWorkerLetsGo() {
    redis.call("JOB.ADD", "q", "x", "ID", "a", "GROUP", "g");
    redis.call("JOB.ADD", "q", "x", "ID", "b", "GROUP", "g");
    take(worker);
    redis.call("JOB.CANCEL", "q", "a");

    redis.advance(ofHours(1));

    assertThat(redis.call("JOB.TAKE", "q").asList()).isEmpty();
  }

  @Test
  void aStallCountsAgainstLeasesAndTimeouts() {
    redis.call("JOB.ADD", "q", "x", "ID", "slow", "TIMEOUT", 10_000);
    redis.call("JOB.ADD", "q", "x", "ID", "lost");
    take(worker);
    take(worker);
    redis.advance(ofHours(1));

    redis.stallWorkers(ofSeconds(9));
    assertThat(state("slow")).isEqualTo("active");
    redis.stallWorkers(ofSeconds(1));
    assertThat(List.of(state("slow"), state("lost"))).containsExactly("failed", "active");
    redis.stallWorkers(ofSeconds(20));
    assertThat(state("lost")).isEqualTo("waiting");
    assertThatIllegalArgumentException().isThrownBy(() -> redis.advance(ofSeconds(-1)));
  }

  @Test
  void aLockThatIsAKeyExpiresAsOnRedis() {
    worker.call("SET", "bull:q:1:lock", "token", "PX", 30_000);
    redis.advance(ofSeconds(30));
    assertThat(redis.exists("bull:q:1:lock")).isFalse();
  }

  @Test
  void aHandlerFromBeforeAResetCannotEndAJobFromAfterIt() {
    redis.reset();
    redis.call("JOB.ADD", "q", "x", "ID", "a");
    String old = take(worker);
    redis.reset();
    redis.call("JOB.ADD", "q", "x", "ID", "a");
    take(worker);
    assertThatThrownBy(() -> worker.call("JOB.DONE", "q", "a", old)).hasMessageContaining("STALE");
  }

  private static String take(Commands taker) {
    return tokenOf(taker.call("JOB.TAKE", "q"));
  }

  private static String tokenOf(Reply taken) {
    return taken.asList().get(0).asList().get(1).asString();
  }

  private String state(String id) {
    return redis.call("JOB.GET", "q", id).asMap().get("state").asString();
  }
}
