package dev.millrace.bench.compare;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** The three nodes of {@code millrace-cluster local}, with a data directory of their own. */
final class LocalCluster implements AutoCloseable {
  private final int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
  private final Path directory = Files.createTempDirectory("millrace-bench");
  private final Process process;

  /** Where to send a shard's commands, and a hash tag that it serves. */
  record Shard(int port, String tag) {}

  LocalCluster() throws IOException {
    process =
        new ProcessBuilder(
                "millrace-cluster", "local", "--port", "" + port, "--dir", "" + directory)
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    BufferedReader output = process.inputReader();
    if (output.lines().noneMatch(line -> line.startsWith("Ready to accept"))) {
      close();
      throw new IOException("the cluster did not start");
    }
    Thread drain = new Thread(() -> output.lines().forEach(System.err::println));
    drain.setDaemon(true);
    drain.start();
  }

  String url() {
    return "redis://127.0.0.1:" + port;
  }

  /** The launcher's process, and the nodes that it has started. */
  List<ProcessHandle> nodes() {
    return Stream.concat(Stream.of(process.toHandle()), process.descendants()).toList();
  }

  /** Each node's own port is that of the shard that it leads. */
  List<Shard> shards() throws IOException {
    List<Shard> shards = new ArrayList<>();
    for (int node = 0; node < 3; node++) {
      try (Connection connection = new Connection(port + node)) {
        shards.add(new Shard(port + node, tagServedBy(connection)));
      }
    }
    return shards;
  }

  @Override
  public void close() throws IOException {
    process.toHandle().destroy();
    process.onExit().join();
    Server.delete(directory);
  }

  private static String tagServedBy(Connection connection) throws IOException {
    for (int number = 0; ; number++) {
      try {
        connection.call("EXISTS", "{" + number + "}");
        return "{" + number + "}";
      } catch (IOException refusal) {
        if (number > 1000) {
          throw refusal;
        }
      }
    }
  }
}
