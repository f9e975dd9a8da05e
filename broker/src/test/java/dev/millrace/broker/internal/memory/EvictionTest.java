package dev.millrace.broker.internal.memory;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EvictionTest {
  private static final String VALUE = "v".repeat(500);

  @AutoClose private final TestBroker broker = new TestBroker();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "allkeys-lru",
        "allkeys-lfu",
        "allkeys-lrm",
        "allkeys-random",
        "volatile-lru",
        "volatile-lfu",
        "volatile-lrm",
        "volatile-random",
        "volatile-ttl"
      })
  void aPolicyKeepsTheLimitAndSparesWhatItMust(String policy) {
    run("CONFIG SET maxmemory 100kb maxmemory-policy " + policy);
    run("JOB.ADD jobs payload");
    run("EXPIRE jobs 1");
    run("EXPIRY.ROUTE SET r due:* jobs");
    run("SET due:1 message EX 1");
    run("SET lasting 1");
    for (int i = 0; i < 500; i++) {
      assertThat(run("SET k" + i + " " + VALUE + " EX 100")).isEqualTo("OK");
    }
    assertThat(figure("used_memory")).isBetween(90_000L, 102_400L);
    assertThat(figure("evicted_keys")).isEqualTo(503 - broker.call("DBSIZE").asLong());

    run("CONFIG SET maxmemory 1");
    assertThat(run("SET a 1")).startsWith("-OOM");
    assertThat(run("EXISTS jobs due:1")).isEqualTo("2");
    assertThat(run("DBSIZE")).isEqualTo(policy.startsWith("volatile") ? "3" : "2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"allkeys-lru GET", "allkeys-lfu GET", "allkeys-lrm INCR", "volatile-lru TOUCH"})
  void keysInUseStay(String policyAndUse) {
    String[] words = policyAndUse.split(" ", 2);
    run("CONFIG SET maxmemory 50kb maxmemory-policy " + words[0]);
    run("SET hot 1 EX 100");
    for (int i = 0; i < 1000; i++) {
      broker.advance(Duration.ofMillis(1));
      run("SET k" + i + " " + VALUE + " EX 100");
      broker.advance(Duration.ofMillis(1));
      run(words[1] + " hot");
    }
    assertThat(run("TTL hot")).isEqualTo("98");
  }

  @Test
  void theNearestDeadlineGoesFirstAndIsAnnounced() throws Exception {
    CompletableFuture<String> evicted = new CompletableFuture<>();
    broker
        .broker()
        .subscribe(message -> evicted.complete(message.text()), "__keyevent@0__:evicted");
    run("CONFIG SET maxmemory-policy volatile-ttl notify-keyspace-events Ee");
    for (int i = 100; i > 0; i--) {
      run("SET k" + i + " " + VALUE + " EX " + i);
    }
    run("CONFIG SET maxmemory " + (figure("used_memory") - 1));
    assertThat(evicted.get(30, SECONDS)).isEqualTo("k1");
    assertThat(run("DBSIZE")).isEqualTo("99");
  }

  @Test
  void muchEvictionGoesInStepsAndFinishesByItself() {
    run("CONFIG SET maxmemory-policy allkeys-random");
    broker.call("EVAL", "for i = 1, 5000 do redis.call('SET', i, i) end", 0);
    // The pause keeps the timer thread from starting before the next command.
    run("CLIENT PAUSE 1000 WRITE");
    run("CONFIG SET maxmemory 1");
    broker.advance(Duration.ZERO);
    run("CLIENT UNPAUSE");
    assertThat(broker.call("DBSIZE").asLong()).isBetween(4700L, 4999L);
    broker.advance(Duration.ofMillis(1));
    assertThat(run("DBSIZE")).isEqualTo("0");
  }

  @Test
  void nothingIsEvictedWhileWritesArePaused() {
    run("SET a 1");
    run("CLIENT PAUSE 1000 WRITE");
    run("CONFIG SET maxmemory 1 maxmemory-policy allkeys-random");
    assertThat(run("DBSIZE")).isEqualTo("1");
    run("CLIENT UNPAUSE");
    assertThat(run("DBSIZE")).isEqualTo("0");
  }

  @Test
  void idleTimeFollowsUse() {
    run("SET a 1");
    long untracked = figure("used_memory");
    run("CONFIG SET maxmemory-policy allkeys-lru");
    broker.advance(Duration.ofSeconds(5));
    broker.expect(
        """
        EXISTS a => 1
        CLIENT NO-TOUCH ON => OK
        GET a => "1"
        OBJECT IDLETIME a => 5
        TOUCH a => 1
        OBJECT IDLETIME a => 0
        CONFIG SET maxmemory-policy noeviction => OK
        """);
    assertThat(figure("used_memory")).isEqualTo(untracked);
  }

  @Test
  void idleTimeCanBeKeptWithoutEviction() {
    run("SET a 1");
    long untracked = figure("used_memory");
    run("CONFIG SET track-idle-time yes");
    run("GET a");
    broker.advance(Duration.ofSeconds(5));
    broker.expect(
        """
        OBJECT IDLETIME a => 5
        GET a => "1"
        OBJECT IDLETIME a => 0
        CONFIG SET track-idle-time no => OK
        """);
    assertThat(figure("used_memory")).isEqualTo(untracked);
  }

  @Test
  void frequencyRisesWithUseAndDecays() {
    broker.expect(
        """
        CONFIG SET maxmemory-policy allkeys-lfu lfu-log-factor 0 => OK
        SET a 1 => OK
        OBJECT FREQ a => 5
        MGET a a => ["1", "1"]
        OBJECT FREQ a => 7
        """);
    broker.advance(Duration.ofMinutes(3));
    assertThat(run("OBJECT FREQ a")).isEqualTo("4");
    assertThat(run("OBJECT IDLETIME a")).startsWith("-ERR An LFU maxmemory policy is selected");
  }

  @Test
  void aRestoredKeyKeepsItsPast() {
    run("CONFIG SET maxmemory-policy allkeys-lrm");
    run("RPUSH a x");
    byte[] payload = broker.call("DUMP", "a").asBytes();
    broker.call("RESTORE", "b", 0, payload, "IDLETIME", 1000);
    assertThat(run("OBJECT IDLETIME b")).isEqualTo("1000");
    run("CONFIG SET maxmemory-policy allkeys-lfu");
    broker.call("RESTORE", "c", 0, payload, "FREQ", 100);
    assertThat(run("OBJECT FREQ c")).isEqualTo("100");
  }

  private long figure(String name) {
    Matcher line = Pattern.compile(name + ":(\\d+)").matcher(run("INFO"));
    assertThat(line.find()).isTrue();
    return Long.parseLong(line.group(1));
  }

  private String run(String line) {
    return broker.run(line);
  }
}
