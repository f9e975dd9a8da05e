package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.config.Directives;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void getsByNameAliasAndPatternInAnyCase() {
    broker.expect(
        """
        CONFIG GET TIMEOUT timeo* => {"TIMEOUT": "0"}
        CONFIG GET lua-time-limit => {"lua-time-limit": "5000"}
        CONFIG GET APPENDF?YNC nothing => {"appendfsync": "always"}
        """);
  }

  @Test
  void setsAllOrNothing() {
    assertThat(broker.run("CONFIG SET timeout 9 maxclients x")).contains("'maxclients'");
    assertThat(broker.run("CONFIG SET timeout 9 TIMEOUT 8")).endsWith("duplicate parameter");
    broker.expect(
        """
        CONFIG GET timeout => {"timeout": "0"}
        CONFIG SET timeout 9 proto-max-bulk-len 2mb => OK
        CONFIG GET timeout proto-max-bulk-len => {"proto-max-bulk-len": "2097152", "timeout": "9"}
        """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"dir", "dbfilename", "logfile", "pidfile", "aclfile", "unixsocket"})
  void noClientChoosesAFile(String setting) {
    assertThat(broker.run("CONFIG SET " + setting + " elsewhere"))
        .startsWith("-ERR CONFIG SET failed");
  }

  @Test
  void aMemoryOnlyBrokerPromisesNoStorage() {
    try (Broker memory = Broker.inMemory()) {
      for (String line : List.of("CONFIG SET appendonly yes", "SAVE", "BGSAVE", "BGREWRITEAOF")) {
        assertThat(TestBroker.run(memory, line)).startsWith("-ERR").contains("memory only");
      }
      assertThat(TestBroker.run(memory, "WAITAOF 1 0 0")).startsWith("-ERR");
      assertThat(TestBroker.run(memory, "WAITAOF 0 0 0")).isEqualTo("[0, 0]");
    }
  }

  @Test
  void eventLettersSurviveARestartUnlessTheyAreGiven() {
    broker.run("CONFIG SET notify-keyspace-events Ex");
    broker.restart(Duration.ZERO);
    String get = "CONFIG GET notify-keyspace-events";
    assertThat(broker.run(get)).contains("\"xE\"");
    try (Broker configured =
        Broker.builder()
            .customize(
                EngineAssembly.class,
                parts -> parts.journal(new ListJournal(broker.journal().records())))
            .config("notify-keyspace-events", "")
            .build()) {
      assertThat(TestBroker.run(configured, get)).contains("\"\"");
    }
  }

  @Test
  void anEmbeddedBrokerKeepsItsProcessAndItsGuards() {
    assertThat(broker.run("SHUTDOWN NOSAVE")).contains("embedded");
    assertThat(broker.run("CONFIG REWRITE")).contains("without a config file");
    assertThat(broker.run("CONFIG SET enable-debug-command yes")).contains("immutable");
    assertThat(broker.run("DEBUG SLEEP 0")).contains("not allowed");
    assertThat(broker.run("MONITOR")).contains("network connection");
    assertThat(broker.run("CLIENT REPLY OFF")).contains("network connection");
  }

  @Test
  void theManualNamesEverySetting() throws IOException {
    String manual = Files.readString(Path.of("../docs/configuration.md"));
    assertThat(Directives.all())
        .allSatisfy(
            setting ->
                assertThat(manual.contains("`" + setting.name() + "`"))
                    .as(setting.name())
                    .isTrue());
  }

  @Test
  void valkeysRulesAreAcceptedUnlessTheyLimitDatabases() {
    assertThat(broker.run("ACL SETUSER a alldbs +client|capa -commandlog (alldbs +@json)"))
        .isEqualTo("OK");
    assertThat(broker.run("ACL SETUSER a db=1")).contains("cannot limit a user to some databases");
    assertThat(broker.run("ACL SETUSER a resetdbs")).contains("cannot limit");
  }
}
