package dev.millrace.bench.compare;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Compares the test kit with jedis-mock. They take turns, each time in a new JVM. */
public final class StandIns {
  private static final int ROUNDS = 5;
  private static final List<String> FIGURES =
      List.of(
          "Start to first PING, cold, ms", "Start to first PING, warm, ms", "Pipelined SET, k/s");

  private StandIns() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    List<double[]> own = new ArrayList<>();
    List<double[]> peer = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      own.add(measure(StandIn.MILLRACE));
      peer.add(measure(StandIn.JEDIS_MOCK));
    }
    System.out.println(
        "| Figure | Millrace | jedis-mock | Millrace / jedis-mock |\n|---|---|---|---|");
    for (int index = 0; index < FIGURES.size(); index++) {
      double[] ours = sorted(own, index);
      double[] theirs = sorted(peer, index);
      System.out.printf(
          Locale.ROOT,
          "| %s | %s | %s | %.2f |%n",
          FIGURES.get(index),
          Results.cell(ours),
          Results.cell(theirs),
          Results.median(ours) / Results.median(theirs));
    }
  }

  private static double[] measure(StandIn standIn) throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    String output =
        Programs.outputOf(List.of(java, "-cp", classPath, StandIn.class.getName(), standIn.name()));
    String lastLine = output.substring(output.lastIndexOf('\n') + 1);
    return Arrays.stream(lastLine.split(" ", -1)).mapToDouble(Double::parseDouble).toArray();
  }

  private static double[] sorted(List<double[]> rounds, int index) {
    return rounds.stream().mapToDouble(figures -> figures[index]).sorted().toArray();
  }
}
