package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The commands whose effect shows only on a socket. */
class ConnectionCommandsTest {
  @Test
  void nothingRunsBeforeThePasswordOrAfterAReset() throws IOException {
    try (TestServer server = new TestServer("requirepass", "secret")) {
      Wire wire = server.connect();
      assertThat(wire.ask("HELLO 3")).startsWith("-NOAUTH");
      assertThat(wire.ask("HELLO 3 AUTH default secre")).startsWith("-WRONGPASS");
      assertThat(wire.ask("AUTH other secret")).startsWith("-WRONGPASS");
      assertThat(wire.ask("GET a")).startsWith("-NOAUTH");
      assertThat(wire.ask("HELLO 3 AUTH default secret SETNAME me")).isEqualTo("%7");
      skipTo(wire, "*0");
      wire.send("GET a\r\nRESET\r\nGET a\r\nAUTH secret\r\nCLIENT GETNAME\r\n")
          .expect("_\r\n+RESET\r\n-NOAUTH Authentication required.\r\n+OK\r\n$-1\r\n");
    }
  }

  @Test
  void debugGivesSampleDataAndReplies() throws IOException {
    try (TestServer server = new TestServer("enable-debug-command", "yes")) {
      Wire wire = server.connect();
      wire.send("SET k:0 mine\r\nDEBUG POPULATE 2 k 8\r\nMGET k:0 k:1 k:2\r\n")
          .expect("+OK\r\n+OK\r\n*3\r\n" + Wire.bulk("mine") + Wire.bulk("value:1\0") + "$-1\r\n");
      assertThat(wire.ask("DEBUG POPULATE 1000000000000")).startsWith("-OOM");
      wire.ask("HELLO 3");
      skipTo(wire, "*0");
      assertThat(wire.ask("DEBUG PROTOCOL attrib")).isEqualTo("|1");
      skipTo(wire, "Some real reply following the attribute");
      wire.send("DEBUG PROTOCOL push\r\n")
          .expect(Wire.bulk("Some real reply following the push reply") + ">2\r\n");
    }
  }

  @Test
  void clientInfoCountsTrafficAndCommands() throws IOException {
    try (TestServer server = new TestServer()) {
      Wire wire = server.connect();
      wire.ask("EVAL redis.call([[ping]]) 0");
      wire.ask("BLPOP a 0.001");
      wire.send("CLIENT INFO\r\n").halfClose();
      assertThat(wire.readToEnd()).contains("tot-net-in=57 tot-net-out=10 tot-cmds=3");
    }
  }

  @Test
  void repliesCanBeSkippedAndTurnedOff() throws IOException {
    try (TestServer server = new TestServer()) {
      server
          .connect()
          .send("CLIENT REPLY SKIP\r\nINCR a\r\nINCR a\r\nCLIENT REPLY OFF\r\nINCR a\r\nNOSUCH\r\n")
          .send("CLIENT REPLY SKIP\r\nINCR a\r\nINCR a\r\nCLIENT REPLY ON\r\nINCR a\r\n")
          .expect(":2\r\n+OK\r\n:6\r\n");
    }
  }

  @Test
  void aSkippedReplyStaysSkippedThroughAPause() throws IOException {
    try (TestServer server = new TestServer()) {
      server.broker.call("CLIENT", "PAUSE", 100_000, "WRITE");
      Wire wire = server.connect().send("CLIENT REPLY SKIP\r\nINCR a\r\nINCR a\r\n");
      server.awaitBlocked(1);
      server.broker.call("CLIENT", "UNPAUSE");
      wire.expect(":2\r\n");
    }
  }

  @Test
  void aSlowScriptThatAPauseHeldStillLetsEveryLoopAnswer() throws IOException {
    BrokerBuilder builder =
        Broker.builder().config("io-threads", "2").config("busy-reply-threshold", "1");
    try (TestServer server = new TestServer(builder)) {
      server.broker.call("CLIENT", "PAUSE", 100_000, "WRITE");
      Wire script = server.connect().send(Wire.array("EVAL", "while true do end", "0"));
      server.awaitBlocked(1);
      Wire operator = server.connect();
      List<Wire> others = List.of(server.connect(), server.connect());
      server.awaitSessions(4);
      operator.send("CLIENT UNPAUSE\r\n");
      server.awaitBlocked(0);
      for (Wire other : others) {
        assertThat(other.ask("PING")).startsWith("-BUSY");
      }
      server.broker.call("SCRIPT", "KILL");
      assertThat(script.readLine()).contains("killed");
      operator.expect("+OK\r\n");
    }
  }

  @Test
  void aMonitorSeesCommandsButNoSecret() throws IOException {
    try (TestServer server = new TestServer()) {
      Wire monitor = server.connect().send("MONITOR\r\n").expect("+OK\r\n");
      server
          .connect()
          .send("AUTH secret\r\nCONFIG SET masterauth secret\r\nSELECT 1\r\n")
          .send(Wire.array("EVAL", "redis.call('set','a',ARGV[1])", "0", "\r\n\u00ff"));
      assertThat(monitor.readLine())
          .matches("\\+\\d+\\.\\d{6} \\[0 127.0.0.1:\\d+] \"AUTH\" \"\\(redacted\\)\"");
      assertThat(monitor.readLine()).contains("SELECT");
      assertThat(monitor.readLine()).contains("EVAL");
      assertThat(monitor.readLine()).endsWith("[1 lua] \"set\" \"a\" \"\\r\\n\\xff\"");
      assertThat(monitor.ask("RESET")).isEqualTo("+RESET");
      server.broker.call("PING");
      assertThat(monitor.ask("PING")).isEqualTo("+PONG");
    }
  }

  @Test
  void killingSparesTheCallerUnlessItAsks() throws IOException {
    try (TestServer server = new TestServer()) {
      Wire subscriber = server.subscribe("news");
      Wire killer = server.connect();
      assertThat(killer.ask("CLIENT KILL USER default")).isEqualTo(":1");
      assertThat(subscriber.readToEnd()).isEmpty();
      assertThat(killer.send("CLIENT KILL SKIPME no\r\nPING\r\n").readToEnd()).isEqualTo(":1\r\n");
    }
  }

  private static void skipTo(Wire wire, String lastLine) throws IOException {
    String line;
    do {
      line = wire.readLine();
    } while (!line.equals(lastLine));
  }
}
