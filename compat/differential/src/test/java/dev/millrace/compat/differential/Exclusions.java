package dev.millrace.compat.differential;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A list of names that a test leaves out. Each line has a name, a tab and the reason. */
final class Exclusions {
  private final List<Pattern> patterns;

  Exclusions(String fileName) throws IOException {
    patterns =
        Files.readAllLines(Path.of("src", "test", "resources", fileName)).stream()
            .filter(line -> !line.isBlank() && !line.startsWith("#"))
            .map(Exclusions::parse)
            .toList();
  }

  private static Pattern parse(String line) {
    String[] columns = line.strip().split("\t", -1);
    if (columns.length != 2) {
      throw new IllegalArgumentException("Expected a name, a tab and a reason: " + line);
    }
    return Pattern.compile(Pattern.quote(columns[0]).replace("*", "\\E.*\\Q"));
  }

  boolean contains(String name) {
    return patterns.stream().anyMatch(pattern -> pattern.matcher(name).matches());
  }
}
