package dev.millrace.bench.compare;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;

/** One workload's figures from every round, as rows of a Markdown table. */
final class Results {
  static final String HEADER =
      """
      | Work | Storage | Figure | Millrace | Redis | Valkey | Against the better peer |
      |---|---|---|---|---|---|---|""";

  private final Map<Product, List<List<Figure>>> rounds = new EnumMap<>(Product.class);

  void add(Product product, List<Figure> figures) {
    roundsOf(product).add(figures);
  }

  /** Medians, with half the range as the spread. A ratio above 1 favours Millrace. */
  List<String> rows(Workload workload, Storage storage) {
    List<Figure> figures = roundsOf(Product.MILLRACE).get(0);
    List<String> rows = new ArrayList<>();
    for (int index = 0; index < figures.size(); index++) {
      Figure figure = figures.get(index);
      StringJoiner row = new StringJoiner(" | ", "| ", " |");
      row.add(workload.name()).add(storage.label()).add(figure.label() + ", " + figure.unit());
      for (Product product : Product.values()) {
        row.add(cell(sorted(product, index)));
      }
      rows.add(row.add(String.format(Locale.ROOT, "%.2fx", ratio(figure, index))).toString());
    }
    return rows;
  }

  private double ratio(Figure figure, int index) {
    double own = median(sorted(Product.MILLRACE, index));
    double redis = median(sorted(Product.REDIS, index));
    double valkey = median(sorted(Product.VALKEY, index));
    return figure.higherIsBetter() ? own / Math.max(redis, valkey) : Math.min(redis, valkey) / own;
  }

  private List<List<Figure>> roundsOf(Product product) {
    return rounds.computeIfAbsent(product, unused -> new ArrayList<>());
  }

  private double[] sorted(Product product, int index) {
    return roundsOf(product).stream()
        .mapToDouble(figures -> figures.get(index).value())
        .sorted()
        .toArray();
  }

  private static String cell(double[] sorted) {
    double median = median(sorted);
    double spread = median == 0 ? 0 : (sorted[sorted.length - 1] - sorted[0]) / 2 / median;
    return median >= 100
        ? String.format(Locale.ROOT, "%,.0f ±%.0f%%", median, spread * 100)
        : String.format(Locale.ROOT, "%.2f ±%.0f%%", median, spread * 100);
  }

  private static double median(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
