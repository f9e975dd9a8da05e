package dev.millrace.bench.compare;

import com.rabbitmq.client.ConnectionFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * A RabbitMQ cluster on its defaults, with a directory of its own and every listener on loopback.
 */
final class RabbitServer implements AutoCloseable {
  private static final int START_POLLS = 1200;
  private static final long POLL_MILLIS = 100;

  final Path directory = Files.createTempDirectory("millrace-bench");

  private final int nameServicePort = Server.freePort();
  private final List<Integer> ports = new ArrayList<>();
  private final List<Process> started = new ArrayList<>();

  RabbitServer(int nodes) throws IOException, InterruptedException {
    try {
      // This is Erlang's name service. Left to a node, it would be a daemon and outlive it.
      start("epmd", "epmd", Map.of());
      for (int node = 0; node < nodes; node++) {
        startNode(node);
      }
    } catch (IOException e) {
      close();
      throw e;
    }
  }

  /** Connects to the first node. */
  com.rabbitmq.client.Connection connect() throws IOException {
    return connect(0);
  }

  /** The processes of the Erlang machines, which the start scripts have as children. */
  List<ProcessHandle> machines() {
    return processes()
        .filter(process -> process.info().command().orElse("").endsWith("beam.smp"))
        .toList();
  }

  @Override
  public void close() throws IOException {
    processes().toList().forEach(ProcessHandle::destroyForcibly);
    started.forEach(process -> process.onExit().join());
    Server.delete(directory);
  }

  private com.rabbitmq.client.Connection connect(int node) throws IOException {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setHost("127.0.0.1");
    factory.setPort(ports.get(node));
    try {
      return factory.newConnection();
    } catch (TimeoutException e) {
      throw new IOException(e);
    }
  }

  private Stream<ProcessHandle> processes() {
    return started.stream()
        .flatMap(process -> Stream.concat(process.descendants(), Stream.of(process.toHandle())));
  }

  /** Each later node joins the first. */
  private void startNode(int node) throws IOException, InterruptedException {
    String name = "bench" + node;
    ports.add(Server.freePort());
    Path config = directory.resolve(name + ".conf");
    Files.writeString(
        config,
        """
        listeners.tcp.default = 127.0.0.1:%d
        distribution.listener.interface = 127.0.0.1
        cluster_formation.peer_discovery_backend = classic_config
        cluster_formation.classic_config.nodes.1 = bench0@localhost
        """
            .formatted(ports.get(node)));
    Process process =
        start(
            name,
            "rabbitmq-server",
            Map.of(
                "RABBITMQ_DIST_PORT", Integer.toString(Server.freePort()),
                "RABBITMQ_NODENAME", name + "@localhost",
                "RABBITMQ_CONFIG_FILE", config.toString(),
                "RABBITMQ_ENABLED_PLUGINS_FILE", directory.resolve(name + "-plugins").toString(),
                "RABBITMQ_MNESIA_BASE", directory.resolve("data").toString(),
                "RABBITMQ_LOG_BASE", directory.resolve("log").toString()));
    for (int poll = 0; poll < START_POLLS && process.isAlive(); poll++) {
      try {
        connect(node).close();
        return;
      } catch (IOException notYet) {
        Thread.sleep(POLL_MILLIS);
      }
    }
    throw new IOException(
        "rabbitmq-server did not start:\n" + Files.readString(directory.resolve(name + ".log")));
  }

  private Process start(String name, String program, Map<String, String> environment)
      throws IOException {
    ProcessBuilder builder = new ProcessBuilder(program).redirectErrorStream(true);
    builder.environment().putAll(environment);
    builder.environment().put("HOME", directory.toString());
    builder.environment().put("ERL_EPMD_ADDRESS", "127.0.0.1");
    builder.environment().put("ERL_EPMD_PORT", Integer.toString(nameServicePort));
    Process process = builder.redirectOutput(directory.resolve(name + ".log").toFile()).start();
    started.add(process);
    return process;
  }
}
