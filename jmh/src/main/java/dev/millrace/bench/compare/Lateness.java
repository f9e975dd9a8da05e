package dev.millrace.bench.compare;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;

/** How long after their deadlines things arrive. */
final class Lateness {
  private Lateness() {}

  static double millisSince(long deadlineMillis) {
    return ChronoUnit.MICROS.between(Instant.ofEpochMilli(deadlineMillis), Instant.now()) / 1000.0;
  }

  static List<Figure> figures(double[] lateMillis) {
    Arrays.sort(lateMillis);
    return List.of(
        Figure.cost("p50 lateness", "ms", lateMillis[lateMillis.length / 2]),
        Figure.cost("p99 lateness", "ms", lateMillis[lateMillis.length * 99 / 100]));
  }
}
