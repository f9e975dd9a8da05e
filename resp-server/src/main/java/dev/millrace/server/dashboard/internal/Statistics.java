package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The figures of the whole broker, which the overview and the metrics share. */
final class Statistics {
  private Statistics() {}

  static Map<String, String> info(Reply text) {
    return fields(text.asString(), "\r\n", ':');
  }

  /** Reads such text as {@code keys=3,expires=1}. */
  static Map<String, String> fields(String text, String between, char within) {
    Map<String, String> fields = new LinkedHashMap<>();
    for (String field : text.split(between, -1)) {
      int split = field.indexOf(within);
      if (split > 0) {
        fields.put(field.substring(0, split), field.substring(split + 1));
      }
    }
    return fields;
  }

  /** From {@code LATENCY HISTOGRAM}: the calls in each bucket, by its bound in microseconds. */
  static NavigableMap<Long, Long> callsByMicros(Reply histograms) {
    NavigableMap<Long, Long> calls = new TreeMap<>();
    if (histograms.isNil()) {
      return calls;
    }
    histograms
        .asMap()
        .forEach(
            (command, histogram) -> {
              if (histogram.asMap().get("histogram_usec") instanceof Reply.Pairs buckets) {
                List<Reply> cumulative = buckets.keysAndValues();
                for (int i = 0; i < cumulative.size(); i += 2) {
                  long below = i == 0 ? 0 : cumulative.get(i - 1).asLong();
                  calls.merge(
                      cumulative.get(i).asLong(),
                      cumulative.get(i + 1).asLong() - below,
                      Long::sum);
                }
              }
            });
    return calls;
  }
}
