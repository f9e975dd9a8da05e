package dev.millrace.client.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.client.Relay;
import dev.millrace.server.RespServer;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The test gives the ticks and the answers to trials, so no real time counts. */
class WatchdogTest {
  private static final int TEN_SECONDS = (int) Duration.ofSeconds(10).dividedBy(Watchdog.TICK);
  private static final Request PING = new Request("PING");

  private final Broker broker = Broker.inMemory();
  private final RespServer server = RespServer.start(broker);
  private final ClientLoop loop = new ClientLoop();
  private CompletableFuture<Boolean> trial = CompletableFuture.completedFuture(true);
  private int trials;
  private final Watchdog watchdog = new Watchdog(this::tryConnecting, Duration.ofMinutes(2));
  private Relay relay;
  private Dialer dialer;

  @BeforeEach
  void open() throws IOException {
    relay = new Relay(server.port());
    dialer = new Dialer(BrokerUrl.parse("redis://127.0.0.1:" + relay.port()), loop);
  }

  @AfterEach
  void close() throws IOException {
    loop.stopAfter(dialer.watchdog::closeAll);
    dialer.close();
    relay.close();
    server.close();
    broker.close();
  }

  /** The latest that can be: the call begins just before a heartbeat would have. */
  @ParameterizedTest
  @ValueSource(strings = {"nothing", "a call", "a blocking call"})
  void aSilentConnectionIsClosedWithinTenSeconds(String sent) {
    Connection connection = connect();
    relay.silence();
    int ticks = ticksUntilClosed(connection, 19);
    if (!sent.equals("nothing")) {
      var unused = connection.send(call(sent.equals("a call") ? Duration.ZERO : maxBlock()));
    }
    assertThat(ticks + ticksUntilClosed(connection, TEN_SECONDS)).isLessThan(TEN_SECONDS - 5);
  }

  @Test
  void soIsAHandshakeThatGetsNoAnswer() {
    relay.holdReplies();
    Connection connection = dial();
    assertThat(ticksUntilClosed(connection, TEN_SECONDS)).isLessThan(TEN_SECONDS);
    assertThat(connection.ready).isCompletedExceptionally();
  }

  @Test
  void aSlowBrokerKeepsItsConnectionsButCountsAsDown() {
    Connection connection = connect();
    relay.holdReplies();
    trial = CompletableFuture.failedFuture(new IOException("no answer either"));
    CompletableFuture<Response> reply = connection.send(call(Duration.ZERO));
    ticksUntilClosed(connection, 6 * TEN_SECONDS);
    assertThat(watchdog.isAnyAnswering()).isFalse();
    assertThat(trials).isBetween(1, 60);

    // As it wakes, it may answer a trial first.
    trial = CompletableFuture.completedFuture(true);
    ticksUntilClosed(connection, 10);
    relay.letThrough(1000);
    assertThat(reply.join().text()).isEqualTo("PONG");
    ticksUntilClosed(connection, 10);
    assertThat(watchdog.isAnyAnswering()).isTrue();
  }

  @Test
  void aConnectionIsNotKeptForEverThoughNoTrialSucceeds() {
    Connection connection = connect();
    relay.silence();
    trial = new CompletableFuture<>();
    assertThat(ticksUntilClosed(connection, 20 * TEN_SECONDS))
        .isBetween(12 * TEN_SECONDS, 13 * TEN_SECONDS);
  }

  @Test
  void aCallMayBlockForAsLongAsItAsks() {
    Connection connection = connect();
    relay.holdReplies();
    var unused = connection.send(call(maxBlock()));
    ticksUntilClosed(connection, (int) maxBlock().plusSeconds(1).dividedBy(Watchdog.TICK));
    assertThat(trials).isZero();
    assertThat(watchdog.isAnyAnswering()).isTrue();
  }

  @Test
  void aReplyThatTricklesInIsNoSilence() throws Exception {
    Connection connection = connect();
    relay.holdReplies();
    String text = "x".repeat(30);
    CompletableFuture<Response> reply =
        connection.send(new Call(new Request("ECHO").add(text), Duration.ZERO, Duration.ZERO));
    for (int i = 0; i < text.length(); i++) {
      long reads = connection.traffic.reads.get();
      relay.letThrough(1);
      while (connection.traffic.reads.get() == reads) {
        Thread.sleep(1);
      }
      ticksUntilClosed(connection, 10);
    }
    relay.letThrough(1000);
    assertThat(reply.join().text()).isEqualTo(text);
    assertThat(trials).isZero();
  }

  @Test
  void aRelayThatSwallowsLargeValuesIsSilentAllTheSame() throws Exception {
    Connection connection = connect();
    relay.silence();
    int ticks = 0;
    while (connection.isUsable() && ticks < TEN_SECONDS) {
      long sent = connection.traffic.sentBytes.get();
      Request large = new Request("ECHO").add(new byte[100_000]);
      var unused = connection.send(new Call(large, Duration.ZERO, Duration.ZERO));
      while (connection.traffic.sentBytes.get() < sent + 100_000) {
        Thread.sleep(1);
      }
      ticks += ticksUntilClosed(connection, 5);
    }
    assertThat(connection.isUsable()).isFalse();
  }

  @Test
  void replacementsThatDoNotHelpComeEverLessOften() {
    Call heldBack = call(Duration.ZERO);
    int before = 0;
    for (int i = 0; i < 3; i++) {
      Connection connection = connect();
      relay.silence();
      var unused = connection.send(heldBack);
      int ticks = ticksUntilClosed(connection, 10 * TEN_SECONDS);
      assertThat(ticks).isGreaterThan(before * 3 / 2);
      before = ticks;
    }
  }

  private CompletableFuture<?> tryConnecting(Address unused) {
    trials++;
    return trial;
  }

  private static Duration maxBlock() {
    return Transport.Line.MAX_BLOCK;
  }

  private static Call call(Duration block) {
    return new Call(PING, Duration.ZERO, block);
  }

  private Connection dial() {
    return CompletableFuture.supplyAsync(
            () -> {
              Connection connection = dialer.connect(dialer.url.addresses.get(0));
              watchdog.watch(connection);
              return connection;
            },
            loop)
        .join();
  }

  private Connection connect() {
    return dial().ready.join();
  }

  private int ticksUntilClosed(Connection connection, int most) {
    return CompletableFuture.supplyAsync(
            () -> {
              int ticks = 0;
              for (; ticks < most && connection.isUsable(); ticks++) {
                watchdog.tick();
              }
              return ticks;
            },
            loop)
        .join();
  }
}
