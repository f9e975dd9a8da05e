package dev.millrace.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The architecture page is a newcomer's map, so it must follow when a package moves. */
class PackageNamesTest {
  private static final Pattern PACKAGE =
      Pattern.compile("`((broker|server|cluster|client)(?:\\.[a-z]+)+)(?:\\.\\*)?`");
  private static final Map<String, String> MODULES = Map.of("server", "resp-server");

  @Test
  void eachPackageThatTheArchitectureNamesExists() throws IOException {
    List<MatchResult> names =
        PACKAGE.matcher(Files.readString(Path.of("../docs/architecture.md"))).results().toList();
    assertThat(names).map(PackageNamesTest::directoryOf).isNotEmpty().allMatch(Files::isDirectory);
  }

  private static Path directoryOf(MatchResult name) {
    String module = MODULES.getOrDefault(name.group(2), name.group(2));
    return Path.of("..", module, "src/main/java/dev/millrace", name.group(1).replace('.', '/'));
  }
}
