package dev.millrace.bench.compare;

import com.rabbitmq.client.ConnectionFactory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/**
 * One RabbitMQ node on its defaults, with a directory of its own and every listener on loopback.
 */
final class RabbitServer implements AutoCloseable {
  private static final int START_POLLS = 1200;
  private static final long POLL_MILLIS = 100;

  final Path directory = Files.createTempDirectory("millrace-bench");

  private final int port = Server.freePort();

  /** Erlang's name service. Left to the node, it would be started as a daemon and outlive it. */
  private final Process portMapper;

  private final Process node;

  RabbitServer() throws IOException, InterruptedException {
    Path config = directory.resolve("rabbitmq.conf");
    Files.writeString(
        config,
        """
        listeners.tcp.default = 127.0.0.1:%d
        distribution.listener.interface = 127.0.0.1
        """
            .formatted(port));
    Map<String, String> environment =
        Map.ofEntries(
            Map.entry("HOME", directory.toString()),
            Map.entry("ERL_EPMD_ADDRESS", "127.0.0.1"),
            Map.entry("ERL_EPMD_PORT", Integer.toString(Server.freePort())),
            Map.entry("RABBITMQ_DIST_PORT", Integer.toString(Server.freePort())),
            Map.entry("RABBITMQ_NODENAME", "bench@localhost"),
            Map.entry("RABBITMQ_CONFIG_FILE", config.toString()),
            Map.entry("RABBITMQ_ENABLED_PLUGINS_FILE", directory.resolve("plugins").toString()),
            Map.entry("RABBITMQ_MNESIA_BASE", directory.resolve("data").toString()),
            Map.entry("RABBITMQ_LOG_BASE", directory.resolve("log").toString()));
    portMapper = start("epmd", environment);
    node = start("rabbitmq-server", environment);
    awaitStart();
  }

  com.rabbitmq.client.Connection connect() throws IOException {
    ConnectionFactory factory = new ConnectionFactory();
    factory.setHost("127.0.0.1");
    factory.setPort(port);
    try {
      return factory.newConnection();
    } catch (TimeoutException e) {
      throw new IOException(e);
    }
  }

  /** The process of the Erlang machine, which the start script has as a child. */
  long pid() {
    return processes()
        .filter(process -> process.info().command().orElse("").endsWith("beam.smp"))
        .findAny()
        .orElseThrow()
        .pid();
  }

  @Override
  public void close() throws IOException {
    for (ProcessHandle process :
        Stream.concat(processes(), Stream.of(portMapper.toHandle())).toList()) {
      process.destroyForcibly();
    }
    node.onExit().join();
    Server.delete(directory);
  }

  private Stream<ProcessHandle> processes() {
    return Stream.concat(node.descendants(), Stream.of(node.toHandle()));
  }

  private Process start(String program, Map<String, String> environment) throws IOException {
    ProcessBuilder builder = new ProcessBuilder(program).redirectErrorStream(true);
    builder.environment().putAll(environment);
    return builder.redirectOutput(directory.resolve(program + ".log").toFile()).start();
  }

  private void awaitStart() throws IOException, InterruptedException {
    for (int poll = 0; poll < START_POLLS && node.isAlive(); poll++) {
      try {
        connect().close();
        return;
      } catch (IOException notYet) {
        Thread.sleep(POLL_MILLIS);
      }
    }
    String output = Files.readString(directory.resolve("rabbitmq-server.log"));
    close();
    throw new IOException("rabbitmq-server did not start:\n" + output);
  }
}
