package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/** No-op jobs added, worked and acknowledged by BullMQ, in one Node.js process. */
final class BullMq implements Workload {
  private static final int JOBS = 30_000;

  @Override
  public String name() {
    return "bullmq";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY, Storage.EVERYSEC);
  }

  @Override
  public int warmUps() {
    return 4;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    Duration cpuBefore = server.cpuTime();
    double perSecond = load(server, Pace.BATCHED.label(), JOBS);
    double cpuSeconds = server.cpuTime().minus(cpuBefore).toMillis() / 1000.0;
    return List.of(
        Figure.rate("jobs", perSecond), Figure.rate("jobs by server CPU", JOBS / cpuSeconds));
  }

  /** Runs {@code compat/bullmq}'s load program, and returns the figure that it prints. */
  static double load(Server server, String mode, int jobs)
      throws IOException, InterruptedException {
    return Double.parseDouble(
        Programs.outputOf(
            List.of("node", "compat/bullmq/target/load.js", "" + server.port, mode, "" + jobs)));
  }
}
