package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One run of the redis-benchmark program, with its default 50 connections. */
record RedisBenchmark(double perSecond, double p99Millis, double cpuMicrosEach) {
  private static final int KEYSPACE = 100_000;
  private static final int RATE_FROM_END = 7;
  private static final int P99_FROM_END = 2;

  /** Runs the one test or command that {@code arguments} name. */
  static RedisBenchmark run(Server server, int requests, int pipeline, List<String> arguments)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("redis-benchmark", "--csv", "-h", "127.0.0.1"));
    command.addAll(List.of("-p", "" + server.port, "-r", "" + KEYSPACE));
    command.addAll(List.of("-n", "" + requests, "-P", "" + pipeline));
    command.addAll(arguments);
    Duration cpuBefore = server.cpuTime();
    String[] cells = Programs.outputOf(command).replace("\"", "").split(",", -1);
    return new RedisBenchmark(
        Double.parseDouble(cells[cells.length - RATE_FROM_END]),
        Double.parseDouble(cells[cells.length - P99_FROM_END]),
        server.cpuTime().minus(cpuBefore).toNanos() / 1000.0 / requests);
  }
}
