package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

/** What becomes of open connections when their user's rules change. */
class ListenerRightsTest {
  @Test
  void onlyThoseWhoLoseARightAreClosed() throws IOException {
    try (TestServer server = new TestServer("user", "ann on nopass +@all ~* &a* &b")) {
      Wire kept =
          signIn(server)
              .send("SUBSCRIBE b\r\n")
              .expect("*3\r\n$9\r\nsubscribe\r\n$1\r\nb\r\n:1\r\n");
      Wire pattern =
          signIn(server)
              .send("PSUBSCRIBE a*\r\n")
              .expect("*3\r\n$10\r\npsubscribe\r\n$2\r\na*\r\n:1\r\n");
      Wire monitor = signIn(server).send("MONITOR\r\n").expect("+OK\r\n");
      server.broker.call("ACL", "SETUSER", "ann", "resetchannels", "&a", "&b", "-monitor");
      assertThat(server.broker.call("PUBLISH", "a", "m")).hasToString("0");
      assertThat(server.broker.call("PUBLISH", "b", "m")).hasToString("1");
      assertThat(pattern.readToEnd() + monitor.readToEnd()).isEmpty();
      kept.expect(Wire.array("message", "b", "m"));
      server.broker.call("ACL", "DELUSER", "ann");
      assertThat(kept.readToEnd()).isEmpty();
    }
  }

  @Test
  void aMonitorThatKeepsItsRightStays() throws IOException {
    try (TestServer server = new TestServer("user", "ann on nopass +@all")) {
      Wire monitor = signIn(server).send("MONITOR\r\n").expect("+OK\r\n");
      server.broker.call("ACL", "SETUSER", "ann", "nocommands", "+monitor");
      server.broker.call("GET", "k");
      assertThat(monitor.readLine()).endsWith("\"GET\" \"k\"");
    }
  }

  @Test
  void aSubscriptionDoesNotPassToAUserWithoutTheChannel() throws IOException {
    try (TestServer server = new TestServer("user", "ann on nopass +@all")) {
      assertThat(
              server.connect().send("HELLO 3\r\nSUBSCRIBE a\r\nAUTH ann x\r\nPING\r\n").readToEnd())
          .endsWith("+OK\r\n");
    }
  }

  @Test
  void broadcastTrackingNamesOnlyReadableKeys() throws IOException {
    try (TestServer server = new TestServer("user", "ann on nopass +@all ~a")) {
      Wire cache = signIn(server).send("HELLO 3\r\nCLIENT TRACKING ON BCAST\r\n");
      while (!cache.readLine().equals("+OK")) {}
      server.broker.call("MSET", "a", 1, "b", 2);
      cache.expect(">2\r\n" + Wire.bulk("invalidate") + Wire.array("a"));
    }
  }

  @Test
  void aMonitorSeesNoPassword() throws IOException {
    try (TestServer server = new TestServer()) {
      Wire monitor = server.connect().send("MONITOR\r\n").expect("+OK\r\n");
      server
          .connect()
          .send(
              "ACL SETUSER ann on >hush +@all\r\nCONFIG SET requirepass hush\r\nAUTH ann hush\r\nHELLO 2 AUTH ann hush\r\nQUIT\r\n")
          .readToEnd();
      assertThat(monitor.send("QUIT\r\n").readToEnd())
          .contains("AUTH", "HELLO")
          .doesNotContain("hush");
    }
  }

  private static Wire signIn(TestServer server) throws IOException {
    return server.connect().send("AUTH ann x\r\n").expect("+OK\r\n");
  }
}
