package dev.millrace.bench.chart;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Draws an SVG bar for each row of a Markdown page that ends in a ratio and its goal. */
public final class RatioChart {
  private static final Pattern ROW =
      Pattern.compile("\\| ([^|]+) \\|.* \\| ([\\d,.]+)x \\| ([\\d.]+)x \\|");
  private static final int ROW_HEIGHT = 20;
  private static final int TOP = 50;
  private static final int WIDTH = 940;
  private static final int LABELS_END = 340;
  private static final int LEVEL_X = 420;
  private static final int DECADE_WIDTH = 150;

  private RatioChart() {}

  /** Takes the page, and the file to write. */
  public static void main(String[] args) throws IOException {
    List<Matcher> rows =
        Files.readAllLines(Path.of(args[0])).stream()
            .map(ROW::matcher)
            .filter(Matcher::matches)
            .toList();
    int bottom = TOP + rows.size() * ROW_HEIGHT;
    StringBuilder svg = new StringBuilder();
    svg.append(
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
        <rect width="100%%" height="100%%" fill="white"/>
        <text x="%d" y="18" text-anchor="middle">Times the better of Redis and Valkey, on a log scale. \
        A black mark is the goal, and an orange bar falls short of it.</text>
        """
            .formatted(WIDTH, bottom + ROW_HEIGHT / 2, WIDTH / 2));
    for (int ratio : List.of(1, 2, 5, 10, 100, 1000)) {
      svg.append(
          """
          <path d="M%1$d %2$dV%3$d" stroke="#ccc"/><text x="%1$d" y="%4$d" text-anchor="middle">%5$dx</text>
          """
              .formatted(position(ratio), TOP - 4, bottom, TOP - 8, ratio));
    }
    for (int index = 0; index < rows.size(); index++) {
      svg.append(bar(rows.get(index), TOP + index * ROW_HEIGHT));
    }
    Files.writeString(Path.of(args[1]), svg.append("</svg>\n"));
  }

  private static String bar(Matcher row, int top) {
    double ratio = Double.parseDouble(row.group(2).replace(",", ""));
    double goal = Double.parseDouble(row.group(3));
    int end = position(ratio);
    int baseline = top + 14;
    return String.format(
        Locale.ROOT,
        """
        <text x="%d" y="%d" text-anchor="end">%s</text>\
        <path d="M%d %dH%d" stroke="%s" stroke-width="12"/>\
        <path d="M%d %dv16" stroke="black" stroke-width="2"/>\
        <text x="%d" y="%d">%sx</text>
        """,
        LABELS_END,
        baseline,
        row.group(1).replace("`", ""),
        LEVEL_X,
        top + ROW_HEIGHT / 2,
        end,
        ratio >= goal ? "#2b6cb0" : "#dd6b20",
        position(goal),
        top + 2,
        Math.max(LEVEL_X, Math.max(end, position(goal))) + 6,
        baseline,
        row.group(2));
  }

  private static int position(double ratio) {
    return LEVEL_X + (int) Math.round(Math.log10(ratio) * DECADE_WIDTH);
  }
}
