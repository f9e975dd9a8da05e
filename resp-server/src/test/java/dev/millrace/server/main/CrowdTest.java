package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Has clients hold more than a small server has, each a little. It ends if its heap runs out. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Execution(ExecutionMode.SAME_THREAD)
class CrowdTest {
  private static final int HEAP_MEGABYTES = 40;

  private final int port = TestServer.freePort();
  private final int dashboardPort = TestServer.freePort();
  private final List<Socket> crowd = new ArrayList<>();
  private Path log;
  private Process server;
  private Wire witness;

  @BeforeAll
  void start(@TempDir Path directory) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.startsWith("--add-"))
        .forEach(command::add);
    command.addAll(List.of("-Xmx" + HEAP_MEGABYTES + "m", "-XX:+ExitOnOutOfMemoryError"));
    command.addAll(List.of("-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Main.class.getName()));
    command.addAll(List.of("--port", "" + port, "--dashboard-port", "" + dashboardPort));
    command.addAll(List.of("--appendonly", "no", "--save", "", "--tcp-backlog", "4096"));
    log = directory.resolve("server.log");
    server =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    TestServer.await(() -> readLog().contains("Ready to accept"));
    witness = new Wire(port);
  }

  @AfterEach
  void disperse() throws IOException {
    witness.send("PING\r\n").expect("+PONG\r\n");
    assertThat(readLog()).doesNotContain("MemoryError");
    for (Socket socket : crowd) {
      socket.close();
    }
    crowd.clear();
    TestServer.await(() -> ask("INFO clients").contains("connected_clients:2\r"));
  }

  @AfterAll
  void stop() throws Exception {
    witness.close();
    server.destroyForcibly().waitFor();
  }

  @Test
  void thereAreNoMoreConnectionsThanTheHeapHasRoomFor() throws IOException {
    String reply;
    do {
      reply = readLine(join(port, "PING\r\n"));
    } while (reply.equals("+PONG"));

    assertThat(reply).isEqualTo("-ERR max number of clients reached");
    assertThat(crowd.size()).isBetween(1000, 2000);
    assertThat(readLog()).contains("The heap has room for only");
  }

  @Test
  void aScrapOfInputCountsAsTheArrayThatItLiesIn() throws IOException {
    String command = Wire.array("EXISTS", "k".repeat(15_000));
    for (int i = 0; i < 1400; i++) {
      readLine(join(port, command + "*"));
    }
    TestServer.await(() -> crowd.stream().anyMatch(CrowdTest::isCutOff));
  }

  @Test
  void aSubscriberIsClosedBeforeTheIndexOfItsPatternsFillsTheHeap() throws IOException {
    Socket client = join(port, "");
    for (int i = 0; i < 6000; i++) {
      send(client, Wire.array("PSUBSCRIBE", i + "x".repeat(90) + "*"));
    }
    send(client, "PING\r\n");
    for (String line = readLine(client); !line.isEmpty(); line = readLine(client)) {
      assertThat(line).isNotEqualTo("pong");
    }
  }

  @Test
  void clientsThatMayNotBeEvictedCannotTakeTheHeap() throws IOException {
    String queued = "CLIENT NO-EVICT ON\r\nMULTI\r\n" + Wire.array("SET", "k", "x".repeat(1 << 19));
    for (int i = 0; i < 4 * HEAP_MEGABYTES; i++) {
      Socket client = join(port, queued);
      for (int reply = 0; reply < 3; reply++) {
        readLine(client);
      }
    }
  }

  @Test
  void unfinishedRequestsToTheDashboardAreBounded() throws IOException {
    String head = "POST /api/x HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000\r\n\r\n";
    for (int i = 0; i < 2 * HEAP_MEGABYTES; i++) {
      join(dashboardPort, head + "x".repeat(999_999));
    }
    String health = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";

    assertThat(readLine(join(dashboardPort, health))).isEqualTo("HTTP/1.1 200 OK");
    // Unless the server closes these, they take all the memory that the JVM has outside its heap.
    TestServer.await(
        () -> crowd.stream().filter(CrowdTest::isCutOff).count() > 3 * HEAP_MEGABYTES / 2);
  }

  @Test
  void logsAndCachesStaySmall() throws IOException {
    witness.send("CONFIG SET slowlog-log-slower-than 0 slowlog-max-len 1000000\r\n");
    witness.expect("+OK\r\n").send("HOTKEYS START METRICS 2 CPU NET\r\n").expect("+OK\r\n");
    Socket client = join(port, "");
    for (int i = 0; i < 2 * HEAP_MEGABYTES; i++) {
      String large = i + "x".repeat(1 << 20);
      String dense = "local t = {" + i + "} " + "t.a = t[1] ".repeat(2000);
      for (String command :
          List.of(
              Wire.array("CLIENT", "SETNAME", large),
              Wire.array("AUTH", "user" + i, "wrong"),
              Wire.array("EXISTS", large),
              Wire.array("EVAL", dense, "0"))) {
        send(client, command);
        assertThat(readLine(client)).isNotEmpty();
      }
    }
    witness.send("HOTKEYS STOP\r\nSCRIPT FLUSH\r\n").expect("+OK\r\n+OK\r\n");
    witness.send("CONFIG SET slowlog-log-slower-than -1\r\n").expect("+OK\r\n");
  }

  @Test
  void usersAreRefusedWhenTheyFillTheBroker() throws IOException {
    Socket client = join(port, "");
    int users = 0;
    String reply;
    do {
      send(client, Wire.array("ACL", "SETUSER", "user" + users++, "~" + "k".repeat(100_000)));
      reply = readLine(client);
    } while (reply.equals("+OK"));

    assertThat(reply).startsWith("-OOM");
    while (--users >= 0) {
      send(client, "ACL DELUSER user" + users + "\r\n");
      assertThat(readLine(client)).startsWith(":");
    }
  }

  private Socket join(int target, String request) throws IOException {
    Socket socket = new Socket();
    crowd.add(socket);
    socket.setReceiveBufferSize(4096);
    socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), target));
    send(socket, request);
    return socket;
  }

  private static void send(Socket socket, String request) {
    try {
      socket.getOutputStream().write(request.getBytes(UTF_8));
    } catch (IOException closedByServer) {
      // The next read tells of it.
    }
  }

  /** Empty if the server has closed the connection. */
  private static String readLine(Socket socket) {
    StringBuilder line = new StringBuilder();
    try {
      for (int next = socket.getInputStream().read();
          next >= 0 && next != '\n';
          next = socket.getInputStream().read()) {
        line.append((char) next);
      }
    } catch (IOException reset) {
      return "";
    }
    return line.toString().strip();
  }

  private static boolean isCutOff(Socket socket) {
    try {
      socket.setSoTimeout(1);
      return socket.getInputStream().read() < 0;
    } catch (IOException e) {
      return !(e instanceof SocketTimeoutException);
    }
  }

  private String ask(String command) {
    try (Wire wire = new Wire(port)) {
      return wire.send(command + "\r\nQUIT\r\n").readToEnd();
    } catch (IOException refused) {
      return "";
    }
  }

  private String readLog() {
    try {
      return Files.readString(log);
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }
}
