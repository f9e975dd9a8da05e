package dev.millrace.broker.internal.handler.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes docs/commands.md from the command table and the tables among this class's resources. */
final class CommandReference {
  private static final String INTRODUCTION =
      """
      # Commands

      <!-- CommandReferenceTest generates this page, and says how when it is stale. -->

      Millrace supports %d of Redis 8.8's %d commands and subcommands, in RESP2 and RESP3. Any other
      gets an error. A supported command replies as Redis does, apart from the differences given here
      and in [Scripting](scripting.md) and [Streams](streams.md). `HELP` subcommands are not listed.

      In the syntax, brackets mark an optional part, a bar separates alternatives, and dots repeat.
      """;

  private final Map<String, CommandSpec> supported = new TreeMap<>();
  private final Map<String, String> redisGroups = table("redis-commands.tsv");
  private final Map<String, String> differences = table("differences.tsv");
  private final Map<String, String> omissions = table("omissions.tsv");

  CommandReference(CommandTable commands) {
    commands.all().stream()
        .filter(
            spec ->
                !spec.name().endsWith("|help") && (spec.subcommands().isEmpty() || spec.accepts(1)))
        .forEach(spec -> supported.put(spec.name(), spec));
    assertThat(supported)
        .as("the commands that have differences")
        .containsKeys(differences.keySet().toArray(String[]::new));
    assertThat(redisGroups.keySet().stream().filter(name -> !supported.containsKey(name)))
        .as("the commands that need a reason for being left out")
        .containsExactlyElementsOf(omissions.keySet());
  }

  String page() {
    Map<String, List<String>> namesByGroup =
        Stream.concat(redisGroups.keySet().stream(), supported.keySet().stream())
            .distinct()
            .sorted()
            .collect(Collectors.groupingBy(this::group, TreeMap::new, Collectors.toList()));
    long shared = redisGroups.keySet().stream().filter(supported::containsKey).count();
    StringBuilder page = new StringBuilder(INTRODUCTION.formatted(shared, redisGroups.size()));
    namesByGroup.forEach((group, names) -> page.append(section(group, names)));
    return page.toString();
  }

  private String section(String group, List<String> names) {
    String rows =
        names.stream().filter(supported::containsKey).map(this::row).collect(Collectors.joining());
    String missing =
        names.stream()
            .filter(name -> !supported.containsKey(name))
            .collect(
                Collectors.groupingBy(
                    omissions::get,
                    LinkedHashMap::new,
                    Collectors.mapping(name -> "`" + title(name) + "`", Collectors.joining(", "))))
            .entrySet()
            .stream()
            .map(each -> "\nNot supported: " + each.getValue() + ". " + each.getKey() + "\n")
            .collect(Collectors.joining());
    return "\n## "
        + group
        + "\n"
        + (rows.isEmpty()
            ? ""
            : "\n| Command | Summary | Difference from Redis |\n|---|---|---|\n" + rows)
        + missing;
  }

  private String row(String name) {
    CommandSpec spec = supported.get(name);
    String usage = "`" + (title(name) + " " + spec.displaySyntax()).strip() + "`";
    String difference =
        redisGroups.containsKey(name) ? differences.getOrDefault(name, "") : "Only in Millrace.";
    return Stream.of(usage, spec.summary(), difference)
        .map(cell -> cell.replace("|", "\\|"))
        .collect(Collectors.joining(" | ", "| ", " |\n"));
  }

  private String group(String name) {
    return redisGroups.containsKey(name)
        ? redisGroups.get(name)
        : supported.get(name).group().label();
  }

  private static String title(String name) {
    return name.toUpperCase(Locale.ROOT).replace('|', ' ');
  }

  /** Each line has command names, a tab, and a text for all of them. */
  private static Map<String, String> table(String resource) {
    Map<String, String> texts = new TreeMap<>();
    try (InputStream in = CommandReference.class.getResourceAsStream(resource)) {
      for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
        String[] columns = line.split("\t", 2);
        Pattern.compile(" ")
            .splitAsStream(columns[0])
            .forEach(
                name -> texts.merge(name, columns[1], (first, second) -> first + " " + second));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return texts;
  }
}
