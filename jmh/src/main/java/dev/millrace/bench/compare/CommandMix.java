package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** redis-benchmark's SET, GET, LPUSH and RPOP with 64-byte values, at one pipeline depth. */
record CommandMix(int pipeline, int requests) implements Workload {
  private static final List<String> COMMANDS = List.of("SET", "GET", "LPUSH", "RPOP");

  @Override
  public String name() {
    return "commands/p" + pipeline;
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.values());
  }

  @Override
  public int warmUps() {
    return 4;
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    List<RedisBenchmark> runs = new ArrayList<>();
    List<Figure> figures = new ArrayList<>();
    for (String command : COMMANDS) {
      RedisBenchmark run =
          RedisBenchmark.run(server, requests, pipeline, List.of("-d", "64", "-t", command));
      runs.add(run);
      figures.add(Figure.rate(command, run.perSecond()));
    }
    figures.addAll(RedisBenchmark.figures("mean", runs));
    return figures;
  }
}
