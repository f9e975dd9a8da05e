package dev.millrace.bench.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** One section of {@code families.txt} at one of its sizes. */
record SweepTable(String family, int size, String unit, boolean isLargest, List<String> lines) {
  private static final Pattern KEYWORD = Pattern.compile("^[a-z]+ ");

  static List<SweepTable> readAll() throws IOException {
    try (InputStream file = requireNonNull(SweepTable.class.getResourceAsStream("families.txt"))) {
      return Arrays.stream(new String(file.readAllBytes(), UTF_8).split("\n\\["))
          .skip(1)
          .flatMap(section -> parse(section.lines().toList()).stream())
          .toList();
    }
  }

  String sizeLabel() {
    return String.format(Locale.ROOT, "%,d%s", size, unit.equals("bytes") ? " B" : "");
  }

  /** The lines that start with a keyword. */
  List<SweepCase> marked(String keyword) {
    return lines.stream().filter(line -> line.startsWith(keyword + " ")).map(this::caseOf).toList();
  }

  /** The cases in whose {@code family/size/text} the selection is found. */
  List<SweepCase> cases(Pattern selection) {
    return lines.stream()
        .filter(line -> line.startsWith("small ") ? !isLargest : !KEYWORD.matcher(line).find())
        .map(this::caseOf)
        .filter(each -> selection.matcher(family + "/" + size + "/" + each.text).find())
        .toList();
  }

  private SweepCase caseOf(String line) {
    return new SweepCase(KEYWORD.matcher(line).replaceFirst(""), size);
  }

  private static List<SweepTable> parse(List<String> section) {
    List<String> heading = List.of(section.get(0).split("]? ", -1));
    List<String> sizes = heading.subList(1, heading.size() - 1);
    List<String> lines = section.stream().skip(1).filter(line -> !line.isEmpty()).toList();
    return sizes.stream()
        .map(
            size ->
                new SweepTable(
                    heading.get(0),
                    Integer.parseInt(size),
                    heading.get(heading.size() - 1),
                    size.equals(sizes.get(sizes.size() - 1)),
                    lines))
        .toList();
  }
}
