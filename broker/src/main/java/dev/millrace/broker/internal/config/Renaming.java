package dev.millrace.broker.internal.config;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One {@code rename-command} directive. An empty new name disables the command. */
public record Renaming(String oldName, String newName) {
  /** The text is the two names, quoted as in a file. Each directive adds to the earlier ones. */
  static final Syntax<List<Renaming>> LIST = new Syntax<>(Renaming::add, all -> "", true);

  private static List<Renaming> add(String text, @Nullable List<Renaming> earlier) {
    if (earlier == null || text.isEmpty()) {
      return List.of();
    }
    List<String> names = ConfigText.words(text);
    if (names == null || names.size() != 2) {
      throw new IllegalArgumentException("expected a command, and its new name or \"\"");
    }
    Renaming next = new Renaming(names.get(0), names.get(1));
    return Stream.concat(earlier.stream(), Stream.of(next)).toList();
  }
}
