package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Clients route, retry and authorise by what COMMAND says, so it must say what Redis says. */
class CommandMetadataTest {
  private static final Map<String, Function<CommandDescription, Object>> ASPECTS =
      Map.of(
          "arity",
          CommandDescription::arity,
          "flags",
          command -> new TreeSet<>(command.flags()),
          "key-range",
          CommandDescription::keyRange,
          "key-specs",
          CommandDescription::keySearches,
          "categories",
          command -> new TreeSet<>(command.categories()),
          "keywords",
          command -> new TreeSet<>(command.keywords()));

  @Test
  void sharedCommandsAreDescribedAlike() throws IOException, InterruptedException {
    Exclusions deliberate = new Exclusions("metadata-differences.tsv");
    List<String> differences = new ArrayList<>();
    try (Servers servers = Servers.start()) {
      List<String> shared = new ArrayList<>(servers.millraceCommands().keySet());
      shared.retainAll(servers.redisCommands().keySet());
      assertThat(shared).contains("get", "pubsub|channels");
      for (String name : shared) {
        ASPECTS.forEach(
            (aspect, read) -> {
              Object expected = read.apply(servers.redisCommands().get(name));
              Object actual = read.apply(servers.millraceCommands().get(name));
              if (!expected.equals(actual) && !deliberate.contains(name + " " + aspect)) {
                differences.add(
                    "%n%s %s: Redis %s, Millrace %s".formatted(name, aspect, expected, actual));
              }
            });
      }
    }
    assertThat(differences).isEmpty();
  }
}
