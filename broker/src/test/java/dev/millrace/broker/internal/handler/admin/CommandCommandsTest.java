package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.command.Argument;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CommandCommandsTest {
  @Test
  void describesCommandsFromTheirDeclarations() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          COMMAND GETKEYS MSET a 1 b 2 => ["a", "b"]
          COMMAND GETKEYS XREAD COUNT 1 STREAMS a b 0 0 => ["a", "b"]
          COMMAND GETKEYS EVAL x 0 => []
          COMMAND GETKEYS ZUNION 5 a => -ERR Invalid arguments specified for command
          COMMAND GETKEYS PING => -ERR The command has no key arguments
          COMMAND GETKEYSANDFLAGS SET a 1 => [["a", [OW, update]]]
          COMMAND LIST FILTERBY PATTERN CONFIG|?et => ["config|get", "config|set"]
          COMMAND INFO get|key => [nil]
          """);
      assertThat(broker.run("COMMAND INFO rename"))
          .startsWith("[[\"rename\", 3, [write], 1, 2, 1, ");
      assertThat(broker.run("COMMAND INFO zunionstore")).contains("movablekeys], 1, 1, 1, ");
      assertThat(broker.call("COMMAND", "DOCS").asMap())
          .hasSize((int) broker.call("COMMAND", "COUNT").asLong())
          .allSatisfy(
              (name, docs) -> assertThat(docs.asMap().get("summary").asString()).endsWith("."));
    }
  }

  @Test
  void aLeadingKeywordIsTheTokenOfWhatFollows() {
    List<Argument> arguments =
        Argument.parse("key [EX seconds:int|KEEP] [GET pattern]... [WEIGHTS w...]");
    assertThat(arguments)
        .extracting(Argument::type)
        .containsExactly("key", "oneof", "pattern", "string");
    assertThat(arguments)
        .extracting(Argument::repeatsToken)
        .containsExactly(false, false, true, false);
    assertThat(arguments.get(1).parts())
        .containsExactly(
            new Argument("seconds", "integer", "EX", false, false, false, List.of()),
            new Argument("keep", "pure-token", "KEEP", false, false, false, List.of()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"[a", "a]", "(a]", "a||b", "[]", "...", "a:colour"})
  void aMalformedSyntaxIsRefused(String syntax) {
    assertThatThrownBy(() -> Argument.parse(syntax)).isInstanceOf(IllegalArgumentException.class);
  }
}
