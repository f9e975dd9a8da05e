package dev.millrace.server.dashboard.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prometheus's text format, in which a metric's samples must stand together. */
final class PrometheusText {
  private final Map<String, Family> families = new LinkedHashMap<>();

  private String[] commonLabels = {};

  final class Family {
    private final String name;
    private final StringBuilder lines = new StringBuilder();

    private Family(String name, String type, String help) {
      this.name = name;
      lines.append("# HELP " + name + " " + help + "\n# TYPE " + name + " " + type + "\n");
    }

    /** Each label is followed by its value. */
    void add(double value, String... labels) {
      addPart("", value, labels);
    }

    void addPart(String suffix, double value, String... ownLabels) {
      String[] labels =
          Stream.concat(Stream.of(commonLabels), Stream.of(ownLabels)).toArray(String[]::new);
      StringJoiner set = new StringJoiner(",", "{", "}").setEmptyValue("");
      for (int i = 0; i < labels.length; i += 2) {
        String text = labels[i + 1].replace("\\", "\\\\").replace("\"", "\\\"");
        set.add(labels[i] + "=\"" + text + '"');
      }
      lines.append(name).append(suffix).append(set).append(' ');
      lines.append(Bytes.text(Doubles.format(value))).append('\n');
    }
  }

  /**
   * Printable text stays as it is. Anything else is quoted as redis-cli does it, and so is text
   * that begins with a quote, so that no two names share a label.
   */
  static String labelOf(byte[] name) {
    String text = new String(name, UTF_8);
    boolean plain =
        Arrays.equals(text.getBytes(UTF_8), name)
            && !text.startsWith("\"")
            && text.chars().noneMatch(Character::isISOControl);
    return plain ? text : Bytes.quote(name);
  }

  /** Sets labels, each followed by its value, for all later samples. */
  void labelWith(String... labels) {
    commonLabels = labels;
  }

  /** A counter if the name ends as a counter's must, and otherwise a gauge. */
  Family family(String name, String help) {
    return family(name, name.endsWith("_total") ? "counter" : "gauge", help);
  }

  Family histogram(String name, String help) {
    return family(name, "histogram", help);
  }

  @Override
  public String toString() {
    return families.values().stream().map(family -> family.lines).collect(Collectors.joining());
  }

  private Family family(String name, String type, String help) {
    return families.computeIfAbsent(name, unused -> new Family("millrace_" + name, type, help));
  }
}
