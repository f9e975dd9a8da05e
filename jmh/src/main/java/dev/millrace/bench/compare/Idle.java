package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** What a server with no data and no client costs. */
final class Idle implements Workload {
  private static final Duration SPAN = Duration.ofSeconds(3);

  @Override
  public String name() {
    return "idle";
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    Duration cpuBefore = server.cpuTime();
    Thread.sleep(SPAN.toMillis());
    double cpuMillis = (double) server.cpuTime().minus(cpuBefore).toMillis();
    return List.of(
        Figure.cost("CPU", "ms a second", cpuMillis / (double) SPAN.toSeconds()),
        Figure.cost("resident memory", "MB", server.residentBytes() / 1e6));
  }
}
