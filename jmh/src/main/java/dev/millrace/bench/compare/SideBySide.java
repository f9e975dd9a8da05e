package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Runs each workload on fresh servers: one cold round, then warm ones, in which the products take
 * turns, so that a noisy minute falls on them all.
 */
public final class SideBySide {
  private static final int DEFAULT_ROUNDS = 3;
  private static final List<Workload> WORKLOADS =
      List.of(
          new CommandMix(128, 1_000_000),
          new CommandMix(16, 500_000),
          new CommandMix(1, 50_000),
          new Publishing("publish/prefix", "tenant.%d.*", 10_000, 1),
          new Publishing("publish/suffix", "*.tenant.%d", 10_000, 1),
          new Publishing("publish/middle", "*.tenant.%d.*", 10_000, 1),
          new Publishing("publish/fan-out", "news.%d", 1, 100),
          new Scripting("counter", "hits:__rand_int__ 60000"),
          new Scripting("lock", "lock:__rand_int__ owner-1 30000"),
          new Scripting("token-bucket", "bucket:__rand_int__ 100 10"),
          new Scripting("sliding-window", "window:__rand_int__ 100 60000 request:__rand_int__"),
          new Scripting("queue", "jobs payload:__rand_int__ {\"attempts\":3,\"lifo\":false}"),
          new BullMq(),
          new NativeJobs(NativeJobs.Reach.LOOPBACK, Pace.BATCHED),
          new NativeJobs(NativeJobs.Reach.LOOPBACK, Pace.SINGLY),
          new NativeJobs(NativeJobs.Reach.IN_PROCESS, Pace.BATCHED),
          new NativeJobs(NativeJobs.Reach.IN_PROCESS, Pace.SINGLY),
          new JobStart(),
          new BlockedReaders(),
          new JobLateness(JobLateness.Backlog.DELAYED),
          new JobLateness(JobLateness.Backlog.GROUPS),
          new InProcessCall(),
          new JobFootprint(),
          new ExpiryLateness(),
          new MassExpiry(),
          new SnapshotPause(SnapshotPause.Shape.KEYS),
          new SnapshotPause(SnapshotPause.Shape.LIST),
          new SnapshotPause(SnapshotPause.Shape.QUEUE),
          new Restart(),
          new Footprint(),
          new LargeKeyspace(),
          new FirstSecond(),
          new Idle(),
          new AfterBurst());

  private SideBySide() {}

  /** Takes a regular expression to find in {@code workload/storage}, and a number of rounds. */
  public static void main(String[] args) throws IOException, InterruptedException {
    Pattern selection = Pattern.compile(args.length > 0 ? args[0] : "");
    int rounds = args.length > 1 ? Integer.parseInt(args[1]) : DEFAULT_ROUNDS;
    System.out.println(Results.HEADER);
    for (Workload workload : WORKLOADS) {
      for (Storage storage : workload.storages()) {
        if (selection.matcher(workload.name() + "/" + storage.label()).find()) {
          compare(workload, storage, rounds).rows(workload, storage).forEach(System.out::println);
        }
      }
    }
  }

  private static Results compare(Workload workload, Storage storage, int rounds)
      throws IOException, InterruptedException {
    Results results = new Results();
    List<Server> servers = new ArrayList<>();
    try {
      for (Product product : workload.products()) {
        servers.add(new Server(product, storage));
      }
      for (int round = 0; round <= rounds; round++) {
        for (Server server : servers) {
          results.add(server.product, workload.run(server));
          server.clear();
          if (round == 0 && rounds > 0 && server.product == Product.MILLRACE) {
            warmUp(workload, server);
          }
        }
      }
    } finally {
      for (Server server : servers) {
        server.close();
      }
    }
    return results;
  }

  private static void warmUp(Workload workload, Server server)
      throws IOException, InterruptedException {
    for (int round = 0; round < workload.warmUps(); round++) {
      workload.run(server);
      server.clear();
    }
  }
}
