package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void infoCountsWhatHappened() {
    List.of("SET a 1 EX 100", "SET b x", "GET a", "GET c", "LPOP a", "GET", "NOSUCH")
        .forEach(broker::run);
    assertThat(broker.run("INFO everything"))
        .contains(
            "redis_version:8.8.0",
            "loading:0",
            "maxmemory_policy:noeviction",
            "keyspace_hits:1",
            "keyspace_misses:1",
            "db0:keys=2,expires=1,avg_ttl=100000",
            "cmdstat_get:calls=2,usec=0,usec_per_call=0.00,rejected_calls=1,failed_calls=0",
            "errorstat_ERR:count=2",
            "errorstat_WRONGTYPE:count=1",
            "total_error_replies:3");
    broker.run("CONFIG RESETSTAT");
    assertThat(broker.run("INFO errorstats commandstats"))
        .doesNotContain("errorstat_", "cmdstat_get", "# Server");
  }

  @Test
  void thePeakOfMemoryIsKeptThoughNobodyLooked() {
    try (Broker memory = Broker.inMemory()) {
      memory.call("SET", "large", new byte[1_000_000]);
      memory.call("DEL", "large");
      memory.call("SCRIPT", "LOAD", "return 1");
      assertThat(field(memory, "used_memory_peak")).isBetween(1_000_000L, 2_200_000L);
      assertThat(field(memory, "used_memory_dataset")).isLessThan(1000);
      assertThat(field(memory, "used_memory_scripts"))
          .isPositive()
          .isLessThanOrEqualTo(field(memory, "used_memory_overhead"));
      memory.call("SCRIPT", "FLUSH");
      assertThat(field(memory, "used_memory_scripts")).isZero();
    }
  }

  @Test
  void infoShowsTimedWaitsSlowCommandsAndHotKeySurveys() {
    var unused = broker.broker().connect().callAsync("BLPOP", "a", 100);
    unused = broker.broker().connect().callAsync("BLPOP", "a", 0);
    assertThat(broker.run("INFO")).contains("blocked_clients:2", "clients_in_timeout_table:1");
    broker.run("CONFIG SET slowlog-log-slower-than 0");
    broker.run("CONFIG RESETSTAT");
    long before = field(broker.broker(), "slowlog_commands_count");
    broker.run("GET b");
    assertThat(field(broker.broker(), "slowlog_commands_count")).isEqualTo(before + 2);
    assertThat(broker.run("INFO hotkeys")).contains("# Hotkeys").doesNotContain("tracking");
    broker.run("HOTKEYS START METRICS 1 CPU");
    assertThat(broker.run("INFO hotkeys")).contains("hotkeys-tracking-active:1");
    broker.run("HOTKEYS STOP");
    assertThat(broker.run("INFO hotkeys")).contains("hotkeys-tracking-active:0");
  }

  private static long field(Broker of, String name) {
    return Long.parseLong(
        of.call("INFO").asString().replaceAll("(?s).*\n" + name + ":(\\d+).*", "$1"));
  }

  @Test
  void theVersionIsThatOfTheBuild() throws IOException {
    assertThat(Files.readString(Path.of("pom.xml"))).contains("<version>" + Version.MILLRACE + "<");
  }

  @Test
  void samplingAccountsForEveryCall() {
    for (int i = 0; i < 2048; i++) {
      broker.run("GET a");
    }
    assertThat(broker.run("LATENCY HISTOGRAM get")).contains("\"calls\": 2048");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "AUTH secret",
        "AUTH a secret b",
        "HELLO 3 AUTH default secret",
        "HELLO 9 SETNAME AUTH AUTH a secret",
        "CONFIG SET timeout 0 REQUIREPASS secret x",
        "CONFIG SET masterauth secret"
      })
  void theSlowLogShowsNoSecret(String line) {
    broker.run("CONFIG SET slowlog-log-slower-than 0");
    broker.run(line);
    assertThat(broker.run("SLOWLOG GET")).contains("(redacted)").doesNotContain("secret");
  }

  @Test
  void theSlowLogIsBounded() {
    broker.run("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1 slowlog-entry-max-argc 3");
    broker.run("RPUSH " + "k".repeat(130) + " a b");
    assertThat(broker.run("SLOWLOG GET"))
        .contains("k... (2 more bytes)\", \"... (2 more arguments)\"")
        .doesNotContain("CONFIG");
  }

  @Test
  void aSlowCommandIsASpike() {
    try (Broker timed =
        Broker.builder()
            .config("enable-debug-command", "local")
            .config("latency-monitor-threshold", "10")
            .build()) {
      timed.call("DEBUG", "SLEEP", "0.011");
      assertThat(timed.call("SLOWLOG", "GET").toString()).contains("SLEEP");
      assertThat(timed.call("LATENCY", "HISTORY", "command").asList()).isNotEmpty();
      assertThat(timed.call("LATENCY", "GRAPH", "command").asString()).contains("#");
      assertThat(timed.call("LATENCY", "RESET", "command", "other").asLong()).isOne();
    }
  }

  @Property(tries = 200, seed = "1")
  void percentilesAreWithinASixteenth(
      @ForAll @Size(min = 1, max = 50) List<@LongRange(max = 1L << 40) Long> nanos) {
    Histogram histogram = new Histogram();
    nanos.forEach(duration -> histogram.add(duration, 1));
    long median = nanos.stream().sorted().toList().get((nanos.size() - 1) / 2);
    assertThat(histogram.percentileNanos(50)).isBetween(median, median + median / 16);
  }
}
