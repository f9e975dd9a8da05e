package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.CharRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import net.jqwik.api.lifecycle.AfterProperty;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TrackingTest {
  private static final String OK = "+OK\r\n";
  private static final String NIL = "_\r\n";
  private static final String INVALIDATE = ">2\r\n" + Wire.bulk("invalidate");

  private final ManualClock clock = new ManualClock(Instant.EPOCH);
  private final TestServer server = new TestServer(Broker.builder().clock(clock));
  private final Broker broker = server.broker;

  @AfterEach
  @AfterProperty
  void close() throws IOException {
    server.close();
  }

  @Test
  void aReadKeyIsInvalidatedOnceAndAfterTheReply() throws IOException {
    Wire wire =
        tracking("").send("GET a\r\nEVAL \"redis.call('get','b')\" 0\r\n").expect(NIL + NIL);
    broker.call("MSET", "a", 1, "unread", 1);
    broker.call("SET", "a", 2);
    wire.expect(invalidation("a"))
        .send("MULTI\r\nSET b 1\r\nINCR unread\r\nEXEC\r\n")
        .expect(OK + "+QUEUED\r\n+QUEUED\r\n*2\r\n" + OK + ":2\r\n" + invalidation("b"));
    expectNothingMore(wire);
  }

  @Test
  void noLoopHidesOwnWritesButNoExpiry() throws IOException {
    Wire wire = tracking("NOLOOP");
    wire.send("GET a\r\nSET a 1 PX 10\r\nEXISTS a\r\n").expect(NIL + OK + ":1\r\n");
    clock.advance(Duration.ofMillis(11));
    wire.expect(invalidation("a"));
    wire.send("FLUSHALL\r\n").expect(INVALIDATE + NIL + OK);
  }

  @Test
  void anOptInOutlastsAPauseAndABlock() throws IOException {
    Wire wire = tracking("OPTIN").send("GET a\r\nCLIENT CACHING yes\r\n").expect(NIL + OK);
    broker.call("CLIENT", "PAUSE", 10);
    wire.send("XREAD BLOCK 0 STREAMS s 0\r\n");
    server.awaitBlocked(1);
    clock.advance(Duration.ofMillis(11));
    broker.call("XADD", "s", "1-1", "f", "v");
    wire.expect(invalidation("s") + "%1\r\n" + Wire.bulk("s") + "*1\r\n*2\r\n" + Wire.bulk("1-1"))
        .expect(Wire.array("f", "v"))
        .send("GET b\r\n")
        .expect(NIL);
    broker.call("MSET", "a", 1, "b", 1, "s", 1);
    expectNothingMore(wire.expect(invalidation("s")));
  }

  @Test
  void aQueueIsTrackedAsItsKey() throws IOException {
    Wire wire = tracking("").send("JOB.GET mail 1\r\n").expect(NIL);
    broker.call("JOB.ADD", "mail", "hello");
    wire.expect(invalidation("mail")).send("JOB.GET mail 2\r\n").expect(NIL);
    broker.call("JOB.TAKE", "mail");
    wire.expect(invalidation("mail"));
  }

  @Test
  void aSubscriberHearsForAnotherClientUntilItLeaves() throws IOException {
    Wire listener = server.connect();
    String id = listener.ask("CLIENT ID").substring(1);
    listener.send("SUBSCRIBE c\r\n").expect("*3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n");
    Wire wire = tracking("REDIRECT " + id).send("GET a\r\nGET b\r\n").expect(NIL + NIL);
    broker.call("SET", "a", 1);
    listener
        .expect("*3\r\n" + Wire.bulk("message") + Wire.bulk("__redis__:invalidate"))
        .expect(Wire.array("a"))
        .close();
    server.awaitSessions(1);
    broker.call("SET", "b", 1);
    wire.expect(">2\r\n" + Wire.bulk("tracking-redir-broken") + ":" + id + "\r\n");
    assertThat(broker.call("CLIENT", "LIST").asString()).contains("flags=tR ", "redir=" + id);
  }

  @Test
  void theTableKeepsToItsLimitAndShedsClientsThatLeft() throws IOException {
    broker.call("CONFIG", "SET", "tracking-table-max-keys", 1);
    Wire wire = tracking("").send("EXISTS a b\r\n").expect(":0\r\n" + INVALIDATE + "*1\r\n$1\r\n");
    String kept = wire.readLine().equals("a") ? "b" : "a";
    for (int i = 0; i < 20; i++) {
      tracking("").send("GET " + kept + "\r\n").expect(NIL).close();
      server.awaitSessions(1);
    }
    assertThat(stats()).contains("tracking_total_keys:1\r").containsPattern("total_items:[23]\r");
    wire.close();
    server.awaitSessions(0);
    assertThat(stats()).contains("tracking_total_keys:0\r");
  }

  @Test
  void refusesWhatCouldNeverBeDeliveredOrIsTooMuch() throws IOException {
    try (var local = broker.connect()) {
      assertThat(local.callAsync("CLIENT", "TRACKING", "on"))
          .failsWithin(Duration.ofSeconds(30))
          .withThrowableThat()
          .withMessageContaining("needs a network connection");
      Wire wire = server.connect();
      assertThat(wire.ask("CLIENT TRACKING on REDIRECT " + local.call("CLIENT", "ID").asLong()))
          .endsWith("is no network connection");
      String prefixes =
          IntStream.range(0, 1025)
              .mapToObj(i -> " PREFIX " + i + ":")
              .collect(Collectors.joining());
      assertThat(wire.ask("CLIENT TRACKING on BCAST" + prefixes)).endsWith("1024 prefixes");
    }
  }

  @Property(tries = 40, seed = "5")
  void eachPrefixHearsOfExactlyItsKeys(
      @ForAll @Size(max = 6)
          List<@CharRange(from = 'a', to = 'b') @StringLength(max = 3) String> prefixes,
      @ForAll @Size(min = 1, max = 8)
          Set<@CharRange(from = 'a', to = 'c') @StringLength(max = 4) String> keys)
      throws IOException {
    Wire[] wires = new Wire[prefixes.size()];
    for (int i = 0; i < wires.length; i++) {
      wires[i] = tracking("BCAST PREFIX \"" + prefixes.get(i) + "\"");
    }
    broker.call("MSET", keys.stream().flatMap(key -> List.of(key, "1").stream()).toArray());
    for (int i = 0; i < wires.length; i++) {
      String prefix = prefixes.get(i);
      String[] matching =
          new TreeSet<>(keys).stream().filter(key -> key.startsWith(prefix)).toArray(String[]::new);
      expectNothingMore(wires[i].expect(matching.length == 0 ? "" : invalidation(matching)));
      wires[i].close();
    }
  }

  private Wire tracking(String options) throws IOException {
    Wire wire = server.connect();
    wire.send("CLIENT REPLY SKIP\r\nHELLO 3\r\nCLIENT TRACKING on " + options + "\r\n");
    return wire.expect(OK);
  }

  private String stats() {
    return broker.call("INFO", "stats").asString();
  }

  private static String invalidation(String... keys) {
    return INVALIDATE + Wire.array(keys);
  }

  private static void expectNothingMore(Wire wire) throws IOException {
    assertThat(wire.ask("PING")).isEqualTo("+PONG");
  }
}
