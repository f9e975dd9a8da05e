package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobDocsTest {
  private static final Pattern CONSOLE = Pattern.compile("```console\n(.*?)```", Pattern.DOTALL);
  private static final Pattern PAUSE = Pattern.compile("# (\\d+) seconds later");

  @ParameterizedTest
  @ValueSource(
      strings = {"backlogs.md", "cron.md", "job-commands.md", "jobs.md", "sharded-queues.md"})
  void examplesRunAsShown(String page) throws IOException {
    String text = Files.readString(Path.of("..", "docs", page));
    List<String> lines =
        CONSOLE.matcher(text).results().flatMap(block -> block.group(1).lines()).toList();
    assertThat(lines).isNotEmpty();
    try (Transcript jobs = new Transcript()) {
      for (int i = 0; i < lines.size(); i++) {
        Matcher pause = PAUSE.matcher(lines.get(i));
        if (pause.matches()) {
          jobs.broker.advance(Duration.ofSeconds(Long.parseLong(pause.group(1))));
        } else {
          assertThat(lines.get(i)).startsWith("> ");
          jobs.expect(lines.get(i).substring(2) + " => " + lines.get(++i));
        }
      }
    }
  }
}
