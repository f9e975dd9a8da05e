package dev.millrace.bench.compare;

import dev.millrace.client.JobClient;
import java.io.IOException;
import java.util.Collections;
import java.util.List;

/** The memory of a waiting job: here added by the Java client, on the peers by BullMQ. */
final class JobFootprint implements Workload {
  private static final int JOBS = 200_000;

  @Override
  public String name() {
    return "footprint/job";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY);
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    long before = server.liveBytes();
    if (server.product == Product.MILLRACE) {
      try (JobClient client = JobClient.connect(server.url())) {
        client
            .queue("load", NativeJobs.Task.class)
            .addAll(Collections.nCopies(JOBS, NativeJobs.TASK));
      }
    } else {
      BullMq.load(server, "add", JOBS);
    }
    return List.of(Figure.cost("live memory", "B", (double) (server.liveBytes() - before) / JOBS));
  }
}
