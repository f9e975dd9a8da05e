package dev.millrace.bench.compare;

import java.io.IOException;
import java.io.StringReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Properties;
import java.util.stream.Stream;

/** One server process on a free loopback port, with a data directory of its own. */
final class Server implements AutoCloseable {
  private static final int START_POLLS = 24_000;
  private static final long POLL_MILLIS = 5;

  final Product product;
  final int port;
  final Path directory;
  private final ProcessBuilder launcher;
  private Process process;

  Server(Product product, Storage storage, String... javaOptions)
      throws IOException, InterruptedException {
    this.product = product;
    port = freePort();
    directory = Files.createTempDirectory("millrace-bench");
    List<String> command = new ArrayList<>(List.of(product.program, "--bind", "127.0.0.1"));
    command.addAll(List.of("--port", Integer.toString(port), "--dir", directory.toString()));
    command.addAll(storage.flags());
    launcher = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log().toFile());
    launcher
        .environment()
        .merge("JAVA_OPTS", String.join(" ", javaOptions), (given, own) -> given + " " + own);
    process = launcher.start();
    awaitStart();
  }

  static int freePort() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  /** Ends it as a crash would, and keeps its data. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Stops it in good order, and keeps its data. */
  void stop() throws InterruptedException {
    process.destroy();
    process.waitFor();
  }

  /** Starts it again after {@link #stop} or {@link #kill}, and waits until it serves. */
  void start() throws IOException, InterruptedException {
    process = launcher.start();
    awaitStart();
  }

  String url() {
    return "redis://127.0.0.1:" + port;
  }

  long pid() {
    return process.pid();
  }

  Connection connect() throws IOException {
    return new Connection(port);
  }

  /**
   * The CPU time of all its threads so far. Child processes, as for an AOF rewrite, are left out.
   */
  Duration cpuTime() {
    return process.info().totalCpuDuration().orElseThrow();
  }

  /**
   * The bytes in use: of the allocator for a peer, and of the heap after a full collection here.
   */
  long liveBytes() throws IOException, InterruptedException {
    if (product == Product.MILLRACE) {
      String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
      String histogram = Programs.outputOf(List.of(jcmd, "" + process.pid(), "GC.class_histogram"));
      return Long.parseLong(histogram.substring(histogram.lastIndexOf(' ') + 1));
    }
    try (Connection connection = connect()) {
      Properties memory = new Properties();
      memory.load(new StringReader(connection.call("INFO", "memory").toString()));
      return Long.parseLong(memory.getProperty("used_memory"));
    }
  }

  /** All the memory of its process, off the heap too, as Linux counts it. */
  long residentBytes() throws IOException {
    return statusBytes(process.pid(), "VmRSS");
  }

  /**
   * A size that Linux gives for a process, such as {@code RssAnon}, which leaves out mapped files.
   */
  static long statusBytes(long pid, String field) throws IOException {
    Properties status = new Properties();
    status.load(new StringReader(Files.readString(Path.of("/proc", "" + pid, "status"))));
    return 1024 * Long.parseLong(status.getProperty(field).replace(" kB", ""));
  }

  void clear() throws IOException, InterruptedException {
    try (Connection connection = connect()) {
      connection.call("FLUSHALL");
    }
    awaitQuiet();
  }

  /** Waits until it has no background work that would slow the next server. */
  void awaitQuiet() throws IOException, InterruptedException {
    try (Connection connection = connect()) {
      while (connection
          .call("INFO", "persistence")
          .toString()
          .contains("aof_rewrite_in_progress:1")) {
        Thread.sleep(POLL_MILLIS);
      }
    }
  }

  @Override
  public void close() throws IOException {
    kill();
    delete(directory);
  }

  /** Empties its directory. It must be stopped. */
  void deleteData() throws IOException {
    delete(directory);
    Files.createDirectory(directory);
  }

  static void delete(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(file);
      }
    }
  }

  private Path log() {
    return directory.resolve("server.log");
  }

  private void awaitStart() throws IOException, InterruptedException {
    for (int poll = 0; poll < START_POLLS && process.isAlive(); poll++) {
      try (Connection connection = connect()) {
        connection.call("DBSIZE");
        return;
      } catch (IOException notYet) {
        Thread.sleep(POLL_MILLIS);
      }
    }
    String output = Files.readString(log());
    close();
    throw new IOException(product.program + " did not start:\n" + output);
  }
}
