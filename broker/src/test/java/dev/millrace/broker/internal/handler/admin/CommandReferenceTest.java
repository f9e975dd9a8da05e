package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class CommandReferenceTest {
  private static final Path PAGE = Path.of("../docs/commands.md");

  @Test
  void thePageIsCurrent() throws IOException {
    try (Broker broker = Broker.inMemory()) {
      String page = new CommandReference(broker.unwrap(Engine.class).commands()).page();
      if (Boolean.getBoolean("regenerate")) {
        Files.writeString(PAGE, page);
      }
      assertThat(Files.readAllLines(PAGE))
          .withFailMessage(
              "docs/commands.md is stale. Regenerate it with: mvn -pl broker test -Dtest=CommandReferenceTest -Dregenerate")
          .isEqualTo(page.lines().toList());
    }
  }
}
