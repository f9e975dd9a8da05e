package dev.millrace.broker.internal.cron;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Storage format 1 may hold expressions that no manual described, and that a new schedule may not
 * have: {@code /5}, {@code +5}, {@code 1-5-}, or {@code 0|30 9|17 * * *} for 9:00 and 17:30.
 */
final class Format1Syntax {
  private Format1Syntax() {}

  /** Plain expressions that together match what this one did. */
  static List<String> respell(String expression) {
    List<String[]> fields =
        CronExpression.fieldsOf(expression).stream().map(field -> field.split("\\|", 0)).toList();
    int count = fields.stream().mapToInt(alternatives -> alternatives.length).max().orElse(0);
    return IntStream.range(0, Math.max(1, count)).mapToObj(i -> alternative(fields, i)).toList();
  }

  private static String alternative(List<String[]> fields, int index) {
    List<String> plain = new ArrayList<>();
    for (CronField field : CronField.values()) {
      String[] alternatives = fields.get(plain.size());
      String list =
          alternatives.length == 0 ? "" : alternatives[Math.min(index, alternatives.length - 1)];
      plain.add(
          Arrays.stream(list.split(",", -1))
              .map(item -> respell(field, item))
              .collect(joining(",")));
    }
    return String.join(" ", plain);
  }

  private static String respell(CronField field, String item) {
    String tidied = item.replace("SUN-", "0-").replaceAll("[+\\x00-\\x20]|[-/]+$", "");
    String[] parts = tidied.split("/", -1);
    if (parts.length == 1) {
      return field == CronField.DAY && parts[0].matches("\\d*L[\\dL]*") ? "L" : parts[0];
    }
    // A step could be a name, and whatever followed a second slash was ignored.
    return (parts[0].isEmpty() ? "*" : parts[0]) + "/" + field.numberOrName(parts[1]);
  }
}
