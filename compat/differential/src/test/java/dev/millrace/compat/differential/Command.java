package dev.millrace.compat.differential;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The words of one request, as Latin-1 text. */
record Command(List<String> words) {
  static Command of(String... words) {
    return new Command(List.of(words));
  }

  /** Splits at spaces. */
  static Command parse(String line) {
    return of(line.split(" "));
  }

  /** The first word, in lower case. */
  String name() {
    return word(0).toLowerCase(Locale.ROOT);
  }

  boolean is(String... names) {
    return List.of(names).contains(name());
  }

  /** Empty if there is no such word. */
  String word(int index) {
    return index < words.size() ? words.get(index) : "";
  }

  int size() {
    return words.size();
  }

  boolean has(String keyword) {
    return words.stream().skip(1).anyMatch(keyword::equalsIgnoreCase);
  }

  Command with(int index, String word) {
    List<String> changed = new ArrayList<>(words);
    changed.set(index, word);
    return new Command(changed);
  }

  Command plus(List<String> more) {
    List<String> longer = new ArrayList<>(words);
    longer.addAll(more);
    return new Command(longer);
  }

  /** As one would type it into redis-cli. */
  static String quoted(String word) {
    if (word.matches("[!#-&(-\\[\\]-~]+")) {
      return word;
    }
    return word.chars()
        .mapToObj(
            c ->
                c < ' ' || c > '~' || c == '"' || c == '\\'
                    ? String.format("\\x%02x", c)
                    : Character.toString(c))
        .collect(joining("", "\"", "\""));
  }

  @Override
  public String toString() {
    return words.stream().map(Command::quoted).collect(joining(" "));
  }
}
