package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class RespServerTest {
  @Test
  void listensOnLoopbackAndSharesTheBrokersData() throws IOException {
    try (TestServer test = new TestServer()) {
      assertThat(test.server.addresses())
          .containsExactly(
              new InetSocketAddress(InetAddress.getLoopbackAddress(), test.server.port()));
      test.broker.call("SET", "k", "v");
      test.connect().send("GET k\r\n").expect("$1\r\nv\r\n");
    }
  }

  @Test
  void startsAndStopsOnOnePortAndLeavesNoThread() throws Exception {
    // A thread joins the group of its maker, which tells these from other tests' threads.
    ThreadGroup group = new ThreadGroup("servers");
    FutureTask<Void> rounds = new FutureTask<>(RespServerTest::startAndStopOnOnePort);
    Thread starter = new Thread(group, rounds);
    starter.start();
    starter.join();
    rounds.get();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(t -> group.equals(t.getThreadGroup()));
  }

  private static Void startAndStopOnOnePort() throws IOException {
    int port = TestServer.freePort();
    for (int round = 0; round < 100; round++) {
      Wire wire;
      try (Broker broker = Broker.inMemory();
          RespServer server = RespServer.start(broker, port)) {
        wire = new Wire(server.port()).send("BLPOP k 0\r\n");
        TestServer.await(() -> hasBlockedClient(broker));
      }
      assertThat(wire.readToEnd()).isEmpty();
      wire.close();
    }
    return null;
  }

  @Test
  void manyServersShareNothing() throws IOException {
    List<TestServer> tests = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      tests.add(new TestServer());
    }
    for (TestServer test : tests) {
      try (test) {
        assertThat(test.connect().ask("INCR n")).isEqualTo(":1");
      }
    }
  }

  @Test
  void theBrokerOutlivesItsServer() throws IOException {
    try (TestServer test = new TestServer()) {
      Wire wire = test.connect().send("BLPOP q 0\r\n");
      test.awaitBlocked(1);
      test.server.close();
      assertThat(wire.readToEnd()).isEmpty();
      test.broker.call("RPUSH", "q", "kept");
      try (RespServer next = RespServer.start(test.broker);
          Wire again = new Wire(next.port())) {
        assertThat(again.ask("LLEN q")).isEqualTo(":1");
      }
    }
  }

  @Test
  void closingTheBrokerEndsItsConnections() throws IOException {
    try (TestServer test = new TestServer()) {
      Wire wire = test.subscribe("c");
      test.broker.close();
      assertThat(wire.readToEnd()).isEmpty();
    }
  }

  @Test
  void namesThePortThatIsInUse() throws IOException {
    try (TestServer test = new TestServer()) {
      int port = test.server.port();
      assertThatThrownBy(() -> RespServer.start(test.broker, port))
          .isInstanceOf(UncheckedIOException.class)
          .hasMessageStartingWith("Cannot listen on 127.0.0.1 port " + port + ": ");
    }
  }

  @Test
  void listensAsConfigured() throws IOException {
    try (Broker broker = Broker.builder().config("port", "0").build();
        RespServer server = RespServer.startAsConfigured(broker);
        Wire wire = new Wire(server.port())) {
      assertThat(server.addresses()).allMatch(address -> address.getAddress().isLoopbackAddress());
      assertThat(broker.unwrap(Engine.class).settings().port()).isEqualTo(server.port());
      assertThat(wire.ask("PING")).isEqualTo("+PONG");
    }
  }

  @Test
  void aJvmWithNoFlagPrintsNoWarningAndEndsByItself() throws Exception {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classPath = System.getProperty("java.class.path");
    ProcessBuilder builder = new ProcessBuilder(java, "-cp", classPath, OnePing.class.getName());
    builder.environment().remove("JAVA_TOOL_OPTIONS");
    Process process = builder.redirectErrorStream(true).start();
    assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).isEqualTo("+PONG");
    assertThat(process.waitFor()).isZero();
  }

  private static boolean hasBlockedClient(Broker broker) {
    return broker
        .unwrap(Engine.class)
        .call(
            () ->
                broker.unwrap(Engine.class).sessions().listed().stream()
                    .anyMatch(Session::isBlocked));
  }

  static final class OnePing {
    private OnePing() {}

    public static void main(String[] arguments) throws IOException {
      try (TestServer test = new TestServer()) {
        System.out.print(test.connect().ask("PING"));
      }
    }
  }
}
