package dev.millrace.bench.compare;

import java.io.IOException;
import java.util.List;

/** The memory that each of a million keys takes, with 16 bytes of key and 64 of value. */
final class Footprint implements Workload {
  private static final int KEYS = 1_000_000;

  @Override
  public String name() {
    return "footprint/key";
  }

  @Override
  public List<Storage> storages() {
    return List.of(Storage.MEMORY);
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    long before = server.liveBytes();
    try (Connection writer = server.connect()) {
      writer.setAll(KEYS, i -> new String[] {"SET", Data.key(i), Data.value(i)});
    }
    return List.of(Figure.cost("live memory", "B", (double) (server.liveBytes() - before) / KEYS));
  }
}
