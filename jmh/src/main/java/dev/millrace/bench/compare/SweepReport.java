package dev.millrace.bench.compare;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.ToDoubleFunction;

/** A sweep's figures as Markdown tables. A ratio is Millrace's time over Redis's. */
final class SweepReport {
  static final String HEADER =
      """
      | Family | Size | Interface | Case | Millrace, µs | Redis, µs | Ratio | CPU, µs | Redis CPU, µs | CPU ratio |
      |---|---|---|---|---|---|---|---|---|---|""";
  private static final String SUMMARY_HEADER =
      """
      Each cell has the median ratio, the median CPU ratio in brackets, and the worst ratio with its commands.

      | Family | Size | Socket | In process | Lua |
      |---|---|---|---|---|""";

  /** How a command reaches Millrace. */
  enum Way {
    SOCKET,
    IN_PROCESS,
    LUA
  }

  /** For one run of a case. */
  record Timing(double wallMicros, double cpuMicros) {}

  record Row(SweepCase sweepCase, Way way, Timing millrace, Timing redis) {
    double ratio() {
      return millrace.wallMicros / redis.wallMicros;
    }

    double cpuRatio() {
      return millrace.cpuMicros / redis.cpuMicros;
    }
  }

  private final Map<SweepTable, List<Row>> rows = new LinkedHashMap<>();

  /** Keeps a row for the summary, and gives its line. */
  String add(SweepTable table, Row row) {
    rows.computeIfAbsent(table, unused -> new ArrayList<>()).add(row);
    return String.format(
        Locale.ROOT,
        "| %s | %s | %s | `%s` | %.2f | %.2f | %.2f | %.2f | %.2f | %.2f |",
        table.family(),
        table.sizeLabel(),
        row.way.name().toLowerCase(Locale.ROOT).replace('_', ' '),
        row.sweepCase.text,
        row.millrace.wallMicros,
        row.redis.wallMicros,
        row.ratio(),
        row.millrace.cpuMicros,
        row.redis.cpuMicros,
        row.cpuRatio());
  }

  String summary() {
    StringJoiner lines = new StringJoiner("\n").add(SUMMARY_HEADER);
    rows.forEach(
        (table, all) -> {
          StringJoiner line = new StringJoiner(" | ", "| ", " |");
          line.add(table.family()).add(table.sizeLabel());
          for (Way way : Way.values()) {
            line.add(cell(all.stream().filter(row -> row.way == way).toList()));
          }
          lines.add(line.toString());
        });
    return lines.toString();
  }

  private static String cell(List<Row> rows) {
    if (rows.isEmpty()) {
      return "";
    }
    Row worst = Collections.max(rows, Comparator.comparingDouble(Row::ratio));
    return String.format(
        Locale.ROOT,
        "%.2f (%.2f), %.2f %s",
        median(rows, Row::ratio),
        median(rows, Row::cpuRatio),
        worst.ratio(),
        worst.sweepCase.name());
  }

  private static double median(List<Row> rows, ToDoubleFunction<Row> figure) {
    return Results.median(rows.stream().mapToDouble(figure).sorted().toArray());
  }
}
