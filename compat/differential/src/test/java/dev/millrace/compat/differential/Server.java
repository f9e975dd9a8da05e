package dev.millrace.compat.differential;

import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * One of the two servers. The system property {@code NAME.command} says how to start it, unless
 * {@code NAME.port} names one that is already running.
 */
final class Server implements AutoCloseable {
  /** Long enough for the launcher to build its jar. */
  private static final Duration START_PATIENCE = Duration.ofMinutes(10);

  private static final List<DatagramSocket> PORT_CLAIMS = new ArrayList<>();

  private final int port;
  private final @Nullable Process process;
  private final Connection control;

  private Server(int port, @Nullable Process process, Connection control) {
    this.port = port;
    this.process = process;
    this.control = control;
  }

  /** Starts a server that stores nothing, unless the options say otherwise. */
  static Server start(String name, String... options) throws IOException, InterruptedException {
    Integer runningPort = Integer.getInteger(name + ".port");
    if (runningPort != null) {
      return new Server(runningPort, null, new Connection(runningPort));
    }
    int port = freePort();
    // A replica leaves an RDB file, which the next server there would load.
    Path directory = Files.createTempDirectory(Path.of("target"), name);
    Path log = directory.resolve("server-" + port + ".log");
    List<String> words = new ArrayList<>(List.of(System.getProperty(name + ".command")));
    words.addAll(List.of("--bind", "127.0.0.1", "--port", Integer.toString(port)));
    // Redis serves timeouts and expiry once per tick, so make ticks short.
    words.addAll(List.of("--save", "", "--appendonly", "no", "--hz", "500"));
    words.addAll(List.of(options));
    Process process =
        new ProcessBuilder(words)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    Instant deadline = Instant.now().plus(START_PATIENCE);
    while (true) {
      try {
        return new Server(port, process, new Connection(port));
      } catch (ConnectException notYet) {
        if (!process.isAlive() || Instant.now().isAfter(deadline)) {
          process.destroy();
          throw new IOException(name + " did not start:\n" + Files.readString(log), notYet);
        }
        Thread.sleep(20);
      }
    }
  }

  /** Claims a port as free_port in compat/millrace.py does. */
  private static int freePort() throws IOException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    while (true) {
      int port = ThreadLocalRandom.current().nextInt(10_000, 20_000);
      try {
        PORT_CLAIMS.add(new DatagramSocket(port, loopback));
        new ServerSocket(port, 1, loopback).close();
        return port;
      } catch (BindException taken) {
        // Another is tried.
      }
    }
  }

  int port() {
    return port;
  }

  Connection connect() throws IOException {
    return new Connection(port);
  }

  /** A RESP2 connection for the test's own requests. */
  Connection control() {
    return control;
  }

  /** The connection's line of {@code CLIENT LIST}, which is empty once it has gone. */
  String describeClient(String id) throws IOException {
    return control.call("CLIENT", "LIST", "ID", id).text();
  }

  @Override
  public void close() throws IOException {
    control.close();
    if (process != null) {
      process.destroyForcibly().onExit().join();
    }
  }
}
