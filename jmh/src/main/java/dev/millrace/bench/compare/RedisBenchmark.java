package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One run of the redis-benchmark program, with its default 50 connections. */
record RedisBenchmark(
    double perSecond, double p50Millis, double p99Millis, double p999Millis, double cpuMicrosEach) {
  private static final int KEYSPACE = 100_000;
  private static final Pattern REPORT =
      Pattern.compile(
          "(?s)\\n(?:99\\.9\\d\\d|100\\.000)% <= (?<p999>\\S+)"
              + ".*throughput summary: (?<rate>\\S+)"
              + ".* max\\s+\\S+\\s+\\S+\\s+(?<p50>\\S+)\\s+\\S+\\s+(?<p99>\\S+)");

  /** Runs the one test or command that {@code arguments} name. */
  static RedisBenchmark run(Server server, int requests, int pipeline, List<String> arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("redis-benchmark", "-h", "127.0.0.1"));
    command.addAll(List.of("-p", "" + server.port, "-r", "" + KEYSPACE));
    command.addAll(List.of("-n", "" + requests, "-P", "" + pipeline));
    command.addAll(arguments);
    Duration cpuBefore = server.cpuTime();
    String output = Programs.outputOf(command);
    Matcher report = REPORT.matcher(output);
    if (!report.find()) {
      throw new IOException("redis-benchmark gave no summary: " + output);
    }
    return new RedisBenchmark(
        Double.parseDouble(report.group("rate")),
        Double.parseDouble(report.group("p50")),
        Double.parseDouble(report.group("p99")),
        Double.parseDouble(report.group("p999")),
        server.cpuTime().minus(cpuBefore).toNanos() / 1000.0 / requests);
  }

  /** The means over these runs. */
  static List<Figure> figures(String label, List<RedisBenchmark> runs) {
    return List.of(
        Figure.rate(label, mean(runs, RedisBenchmark::perSecond)),
        Figure.cost("server CPU", "µs each", mean(runs, RedisBenchmark::cpuMicrosEach)),
        Figure.cost("p50", "ms", mean(runs, RedisBenchmark::p50Millis)),
        Figure.cost("p99", "ms", mean(runs, RedisBenchmark::p99Millis)),
        Figure.cost("p99.9", "ms", mean(runs, RedisBenchmark::p999Millis)));
  }

  private static double mean(List<RedisBenchmark> runs, ToDoubleFunction<RedisBenchmark> figure) {
    return runs.stream().mapToDouble(figure).average().orElseThrow();
  }
}
