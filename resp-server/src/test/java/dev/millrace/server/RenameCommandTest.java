package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RenameCommandTest {
  private static final String LONG_NAME = "b840fc02d524045429941cc15f59e41cb7be6c52";

  @Test
  void clientsAndScriptsGoByTheNewNames() throws IOException {
    try (TestServer test =
        new TestServer(renaming("FLUSHALL \"\"", "incr " + LONG_NAME, "DECR incr", "MODULE ''"))) {
      Wire wire = test.connect();
      assertThat(wire.ask("FLUSHALL")).startsWith("-ERR unknown command");
      assertThat(wire.ask(LONG_NAME + " n")).isEqualTo(":1");
      assertThat(wire.ask("INCR n")).isEqualTo(":0");
      assertThat(wire.ask("EVAL \"return redis.call('" + LONG_NAME + "', 'n')\" 0"))
          .isEqualTo(":1");
      assertThat(wire.ask("EVAL \"return redis.call('flushall')\" 0")).contains("Unknown");
      assertThat(wire.ask("COMMAND LIST FILTERBY PATTERN flushall")).isEqualTo("*0");
      assertThat(wire.ask("CONFIG GET rename-command")).isEqualTo("*0");
    }
  }

  @Test
  void rulesAndCallsInTheProcessGoByTheDeclaredNames() throws IOException {
    try (TestServer test =
        new TestServer(renaming("INCR up").config("user", "default on nopass ~* +@all -decr"))) {
      assertThat(test.broker.call("INCR", "n").asLong()).isEqualTo(1);
      test.broker.call("ACL", "SETUSER", "default", "-incr");
      assertThat(test.connect().ask("UP n")).startsWith("-NOPERM");
    }
  }

  @Test
  void anUnknownCommandOrATakenNameStopsTheStart() {
    assertThatThrownBy(() -> renaming("FLUSHAL ''").build())
        .hasMessageContaining("no such command");
    assertThatThrownBy(() -> renaming("GET set").build()).hasMessageContaining("another command");
  }

  private static BrokerBuilder renaming(String... directives) {
    BrokerBuilder builder = Broker.builder();
    for (String directive : directives) {
      builder.config("rename-command", directive);
    }
    return builder;
  }
}
