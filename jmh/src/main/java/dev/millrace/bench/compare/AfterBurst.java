package dev.millrace.bench.compare;

import java.io.IOException;
import java.time.Duration;
import java.util.List;

/**
 * The resident memory a minute after a burst: a million keys of 64 bytes are written, and all but
 * one in a thousand are deleted again.
 */
final class AfterBurst implements Workload {
  private static final int KEYS = 1_000_000;
  private static final int DELETED_TOGETHER = 999;
  private static final Duration REST = Duration.ofMinutes(1);

  @Override
  public String name() {
    return "after-burst";
  }

  @Override
  public List<Figure> run(Server server) throws IOException, InterruptedException {
    long fullBytes;
    try (Connection writer = server.connect()) {
      writer.setAll(KEYS, i -> new String[] {"SET", Data.key(i), Data.value(i)});
      fullBytes = server.residentBytes();
      for (int kept = 0; kept < KEYS; kept += DELETED_TOGETHER + 1) {
        String[] command = new String[1 + DELETED_TOGETHER];
        command[0] = "DEL";
        for (int i = 1; i < command.length; i++) {
          command[i] = Data.key(kept + i);
        }
        writer.call(command);
      }
    }
    Thread.sleep(REST.toMillis());
    return List.of(
        Figure.cost("resident memory", "MB", server.residentBytes() / 1e6),
        Figure.cost("resident memory in the burst", "MB", fullBytes / 1e6));
  }
}
