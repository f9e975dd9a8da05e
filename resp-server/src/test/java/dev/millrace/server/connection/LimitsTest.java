package dev.millrace.server.connection;

import static dev.millrace.server.Wire.array;
import static dev.millrace.server.Wire.bulk;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.time.Instant;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Test;

class LimitsTest {
  private static final String PAYLOAD = "p".repeat(100_000);

  private final ManualClock clock = new ManualClock(Instant.EPOCH);

  @Test
  void aSubscriberThatStopsReadingIsCutOffAndStallsNobody() throws IOException {
    try (TestServer test = new TestServer("client-output-buffer-limit", "pubsub 1mb 0 0")) {
      Wire stalled = test.subscribe("c");
      Wire reading = test.subscribe("c");
      Wire publisher = test.connect();
      String receivers = "";
      for (int i = 0; i < 1000 && !receivers.equals(":1"); i++) {
        receivers = publisher.send(array("PUBLISH", "c", PAYLOAD)).readLine();
        reading.expect(array("message", "c", PAYLOAD));
      }
      assertThat(receivers).isEqualTo(":1");
      assertThat(stalled.readToEnd()).startsWith(array("message", "c", PAYLOAD));
    }
  }

  @Test
  void theSoftLimitTakesItsTimeAndNeedsNoTraffic() throws IOException {
    try (TestServer test = onManualClock("client-output-buffer-limit", "pubsub 0 1mb 60")) {
      test.subscribe("c");
      for (int i = 0; i < 200; i++) {
        test.broker.call("PUBLISH", "c", PAYLOAD);
      }
      clock.advance(Duration.ofSeconds(59));
      test.broker.call("PUBLISH", "c", PAYLOAD);
      assertThat(test.countSessions(Session::isSubscribed)).isOne();
      clock.advance(Duration.ofSeconds(1));
      test.awaitSessions(0);
    }
  }

  @Test
  void aTransactionIsCompletedThoughItsReplyIsTooLarge() throws IOException {
    try (TestServer test = new TestServer("client-output-buffer-limit", "normal 50000 0 0")) {
      test.broker.call("SET", "big", PAYLOAD);
      Wire wire = test.connect().send("MULTI\r\nGET big\r\nINCR n\r\n");
      wire.expect("+OK\r\n+QUEUED\r\n+QUEUED\r\n");
      assertThat(wire.send("EXEC\r\nINCR n\r\n").readToEnd()).isEmpty();
      test.connect().send("GET n\r\n").expect(bulk("1"));
    }
  }

  @Test
  void unprocessedInputIsLimited() throws IOException {
    try (TestServer test = new TestServer("client-query-buffer-limit", "1mb")) {
      assertCutOff(test.connect().send("*2\r\n$4\r\nECHO\r\n$500000000\r\n"), PAYLOAD);
      assertCutOff(test.connect().send("*500000000\r\n"), bulk("").repeat(10_000));
      assertCutOff(test.connect().send("BLPOP q 0\r\n"), array("ECHO", PAYLOAD));
      assertCutOff(test.connect().send("MULTI\r\n"), array("ECHO", PAYLOAD));
      test.awaitSessions(0);
    }
  }

  @Test
  void aPipelineMayBeLongerThanTheInputLimit() throws IOException {
    try (TestServer test = new TestServer("client-query-buffer-limit", "1mb")) {
      test.connect().send(array("SET", "k", "v").repeat(200_000)).expect("+OK\r\n".repeat(200_000));
    }
  }

  @Test
  void anArgumentIsLimited() throws IOException {
    try (TestServer test = new TestServer("proto-max-bulk-len", "1mb")) {
      assertThat(test.connect().send("*1\r\n$1048577\r\n").readToEnd())
          .isEqualTo("-ERR Protocol error: invalid bulk length\r\n");
    }
  }

  @Test
  void limitsAreTightBeforeAuthentication() throws IOException {
    try (TestServer test = new TestServer("requirepass", "secret")) {
      assertThat(test.connect().ask("GET k")).isEqualTo("-NOAUTH Authentication required.");
      assertThat(test.connect().send("*11\r\n").readToEnd())
          .isEqualTo("-ERR Protocol error: unauthenticated multibulk length\r\n");
      assertThat(test.connect().send("*1\r\n$16385\r\n").readToEnd())
          .isEqualTo("-ERR Protocol error: unauthenticated bulk length\r\n");
      assertCutOff(test.connect(), "PING\r\n".repeat(20_000));
    }
  }

  @Test
  void authenticationLiftsThemForTheVeryNextCommand() throws IOException {
    try (TestServer test = new TestServer("requirepass", "secret")) {
      test.connect()
          .send("AUTH secret\r\n" + array("SET", "k", PAYLOAD.repeat(30)))
          .expect("+OK\r\n+OK\r\n");
    }
  }

  @Test
  void clientsAreLimited() throws IOException {
    try (TestServer test = new TestServer("maxclients", "1")) {
      Wire first = test.connect().send("PING\r\n").expect("+PONG\r\n");
      assertThat(test.connect().send("PING\r\n").readToEnd())
          .isEqualTo("-ERR max number of clients reached\r\n");
      first.close();
      test.awaitSessions(0);
      assertThat(test.connect().ask("PING")).isEqualTo("+PONG");
    }
  }

  @Test
  void theIdleTimeoutSparesThoseWhoWait() throws IOException {
    try (TestServer test = onManualClock("timeout", "10")) {
      Wire subscriber = test.subscribe("c");
      Wire worker = test.connect().send("BLPOP q 0\r\n");
      test.awaitBlocked(1);
      Wire idle = test.connect().send("PING\r\n").expect("+PONG\r\n");
      TestServer.await(
          () -> {
            clock.advance(Duration.ofSeconds(1));
            return test.countSessions(session -> true) < 3;
          });
      assertThat(idle.readToEnd()).isEmpty();
      test.broker.call("PUBLISH", "c", "m");
      subscriber.expect(array("message", "c", "m"));
      test.broker.call("RPUSH", "q", "job");
      worker.expect(array("q", "job"));
    }
  }

  @Test
  void protectedModeRefusesOtherMachinesUnlessThereIsAPassword() throws IOException {
    InetAddress remote = InetAddress.getByAddress(new byte[] {(byte) 192, 0, 2, 1});
    assertThat(refusal(Broker.builder(), remote)).startsWith("DENIED ");
    assertThat(refusal(Broker.builder(), InetAddress.getLoopbackAddress())).isNull();
    assertThat(refusal(Broker.builder().config("requirepass", "secret"), remote)).isNull();
    assertThat(refusal(Broker.builder().config("protected-mode", "no"), remote)).isNull();
  }

  @Test
  void socketsAreKeptAlive() throws IOException {
    try (SocketChannel socket = SocketChannel.open()) {
      AcceptPolicy.configure(socket, new Settings());
      assertThat(socket.getOption(StandardSocketOptions.SO_KEEPALIVE)).isTrue();
      assertThat(socket.getOption(ExtendedSocketOptions.TCP_KEEPIDLE)).isEqualTo(300);
    }
  }

  private TestServer onManualClock(String setting, String value) {
    return new TestServer(Broker.builder().clock(clock).config(setting, value));
  }

  private static String refusal(BrokerBuilder builder, InetAddress peer) {
    try (Broker broker = builder.build()) {
      return broker
          .unwrap(Engine.class)
          .call(() -> AcceptPolicy.refusal(broker.unwrap(Engine.class), peer));
    }
  }

  private static void assertCutOff(Wire wire, String piece) {
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 500; i++) {
                wire.send(piece);
              }
            })
        .isInstanceOf(SocketException.class);
  }
}
