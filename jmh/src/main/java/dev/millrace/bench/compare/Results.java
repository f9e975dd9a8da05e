package dev.millrace.bench.compare;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.ToDoubleFunction;

/** One workload's figures from every round, as rows of a Markdown table. */
final class Results {
  static final String HEADER =
      """
      | Work | Storage | Figure | Millrace | Redis | Valkey | Against the better peer | Cold |
      |---|---|---|---|---|---|---|---|""";

  private final Map<Product, List<List<Figure>>> rounds = new EnumMap<>(Product.class);

  void add(Product product, List<Figure> figures) {
    roundsOf(product).add(figures);
  }

  /**
   * Medians of the warm rounds, or else the cold one, with half the range as the spread. A ratio
   * above 1 favours Millrace.
   */
  List<String> rows(Workload workload, Storage storage) {
    List<Figure> figures = roundsOf(Product.MILLRACE).get(0);
    List<String> rows = new ArrayList<>();
    for (int index = 0; index < figures.size(); index++) {
      Figure figure = figures.get(index);
      StringJoiner row = new StringJoiner(" | ", "| ", " |");
      row.add(workload.name()).add(storage.label()).add(figure.label() + ", " + figure.unit());
      for (Product product : Product.values()) {
        row.add(rounds.containsKey(product) ? cell(sorted(product, index)) : "");
      }
      int position = index;
      row.add(ratio(figure, product -> median(sorted(product, position))));
      row.add(ratio(figure, product -> roundsOf(product).get(0).get(position).value()));
      rows.add(row.toString());
    }
    return rows;
  }

  private String ratio(Figure figure, ToDoubleFunction<Product> value) {
    if (rounds.size() < Product.values().length) {
      return "";
    }
    double own = value.applyAsDouble(Product.MILLRACE);
    double redis = value.applyAsDouble(Product.REDIS);
    double valkey = value.applyAsDouble(Product.VALKEY);
    double ratio =
        figure.higherIsBetter() ? own / Math.max(redis, valkey) : Math.min(redis, valkey) / own;
    return !Double.isFinite(ratio) ? "" : String.format(Locale.ROOT, "%.2fx", ratio);
  }

  private List<List<Figure>> roundsOf(Product product) {
    return rounds.computeIfAbsent(product, unused -> new ArrayList<>());
  }

  private double[] sorted(Product product, int index) {
    return roundsOf(product).stream()
        .skip(roundsOf(product).size() > 1 ? 1 : 0)
        .mapToDouble(figures -> figures.get(index).value())
        .sorted()
        .toArray();
  }

  static String cell(double[] sorted) {
    double median = median(sorted);
    double spread = median == 0 ? 0 : (sorted[sorted.length - 1] - sorted[0]) / 2 / median;
    String figure = String.format(Locale.ROOT, median >= 100 ? "%,.0f" : "%.2f", median);
    return sorted.length == 1 ? figure : figure + " ±" + Math.round(spread * 100) + "%";
  }

  static double median(double[] sorted) {
    return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
  }
}
