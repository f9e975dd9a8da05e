package dev.millrace.server.junit;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClusterClient;

@MillraceTest(manualClock = true)
class MillraceServerTest {
  private MillraceServer redis;
  private Wire client;

  @BeforeEach
  void connect() throws IOException {
    client = new Wire(redis.port());
  }

  @AfterEach
  void hangUp() throws IOException {
    client.close();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void advanceFiresEverythingAtItsOwnTime(boolean manual) throws IOException {
    MillraceServerBuilder builder = MillraceServer.builder();
    try (MillraceServer server = (manual ? builder.manualClock() : builder).start();
        Wire waiter = new Wire(server.port())) {
      server.call("EXPIRY.ROUTE", "SET", "all", "k*", "expired");
      server.call("JOB.ADD", "later", "x", "DELAY", ofHours(2).toMillis());
      server.set("k2", "v", ofHours(3));
      server.set("k1", "v", ofHours(1));
      waiter.send("BLPOP nothing 3600\r\n");
      awaitReceived(server, 1);
      var taken =
          server.callAsync(
              "JOB.TAKE",
              "expired",
              "BLOCK",
              ofHours(2).toMillis(),
              "LEASE",
              ofHours(9).toMillis());

      server.advance(ofHours(3));

      waiter.expect("*-1\r\n");
      assertThat(taken.join().asList()).hasSize(1);
      assertThat(server.call("QUEUE.COUNTS", "later").asMap().get("waiting").asLong()).isOne();
      assertThat(server.call("QUEUE.COUNTS", "expired").asMap().get("waiting").asLong()).isOne();
    }
  }

  @Test
  void aRunningClockGoesOnFromWhereItLeapt() throws IOException {
    try (MillraceServer server = MillraceServer.start();
        Wire waiter = new Wire(server.port())) {
      waiter.send("BLPOP nothing 3600.2\r\n");
      awaitReceived(server, 1);
      server.advance(ofHours(1));
      waiter.expect("*-1\r\n");
    }
  }

  @Test
  void failsOnlyTheChosenCommandsAsOftenAsAsked() throws IOException {
    redis.on("get", "a").times(2).fail("LOADING not yet");
    redis.on("CONFIG", "get").fail("ERR no");
    client.send("GET a\r\nGET A\r\nget a\r\nGET a\r\nconfig GET port\r\n");
    client.expect("-LOADING not yet\r\n$-1\r\n-LOADING not yet\r\n$-1\r\n-ERR no\r\n");
    assertThatThrownBy(() -> redis.on("GTE")).hasMessage("unknown command: GTE");
  }

  @Test
  void aFailedCommandSpoilsItsTransaction() throws IOException {
    redis.on("SET").fail("OOM full");
    client.send("MULTI\r\nSET a 1\r\nEXEC\r\n").expect("+OK\r\n-OOM full\r\n-EXECABORT");
  }

  @Test
  void aDelayHoldsUpOneConnectionAndKeepsItsOrder() throws IOException {
    redis.on("SET").delay(ofSeconds(5));
    client.send("SET a 1\r\nGET a\r\n");
    awaitReceived(redis, 1);
    try (Wire other = new Wire(redis.port())) {
      other.send("GET a\r\n").expect("$-1\r\n");
    }
    redis.advance(ofSeconds(4));
    assertThat(redis.exists("a")).isFalse();
    redis.advance(ofSeconds(1));
    client.expect("+OK\r\n$1\r\n1\r\n");
    assertThat(redis.received("SET")).hasSize(1);
  }

  @Test
  void clearingFaultsReleasesADelayedCommandWhichMayThenBlock() throws IOException {
    redis.onAnyCommand().delay(ofHours(1));
    client.send("BLPOP list 0\r\n");
    awaitReceived(redis, 1);
    redis.clearFaults();
    redis.rpush("list", "x");
    client.expect(Wire.array("list", "x"));
  }

  @Test
  void dropsAConnectionBeforeOrAfterTheCommand() throws IOException {
    redis.on("INCR").once().dropConnection();
    redis.on("INCR").once().loseReply();
    assertThat(client.send("PING\r\nINCR n\r\n").readToEnd()).isEqualTo("+PONG\r\n");
    assertThat(redis.get("n")).isEmpty();
    try (Wire second = new Wire(redis.port())) {
      assertThat(second.send("PING\r\nINCR n\r\n").readToEnd()).isEqualTo("+PONG\r\n");
    }
    assertThat(redis.get("n")).contains("1");
  }

  @Test
  void dropsEveryConnection() throws IOException {
    client.ask("PING");
    redis.dropConnections();
    assertThat(client.readToEnd()).isEmpty();
  }

  @Test
  void restartsOnItsPortWithTheDataButNotTheScripts() throws IOException {
    client.ask("SET a 1");
    String sha = redis.call("SCRIPT", "LOAD", "return 1").asString();
    redis.stop();
    assertThat(client.readToEnd()).isEmpty();
    assertThatThrownBy(() -> new Wire(redis.port())).isInstanceOf(ConnectException.class);
    redis.restart();
    try (Wire again = new Wire(redis.port())) {
      again.send("GET a\r\nEVALSHA " + sha + " 0\r\n").expect("$1\r\n1\r\n-NOSCRIPT");
    }
  }

  @Test
  void recordsWhatClientsSendWithinABound() throws IOException {
    redis.set("direct", "not recorded");
    client.ask("set greeting \"hello there\"");
    client.ask("NOSUCH");
    assertThat(redis.received())
        .map(Object::toString)
        .containsExactly("SET greeting \"hello there\"", "NOSUCH");
    assertThat(redis.received("SET").get(0).arguments()).containsExactly("greeting", "hello there");

    client.send("PING\r\n".repeat(10_000)).expect("+PONG\r\n".repeat(10_000));
    assertThat(redis.received()).hasSize(10_000).allMatch(each -> each.name().equals("PING"));
  }

  @Test
  void dumpsEveryTypeAndDatabase() throws IOException {
    redis.set("string", "grüß dich", ofSeconds(90));
    redis.call("RPUSH", "list", "b", new byte[] {0, -1});
    redis.sadd("set", "b", "a");
    redis.hset("hash", "f", "v");
    redis.zadd("zset", 2, "m");
    redis.call("XADD", "stream", "1-1", "f", "v", "g", "");
    redis.call("HSETEX", "hash", "EX", 60, "FIELDS", 1, "g", "w");
    redis.call("XGROUP", "CREATE", "stream", "readers", "$");
    client.ask("SELECT 3");
    client.ask("JOB.ADD jobs x");
    assertThat(redis.dump())
        .startsWith(
            """
            hash (hash)
              f: v
              g: w, expires in 1m
            list (list)
              b
              "\\x00\\xff"
            set (set)
              a
              b
            stream (stream)
              1-1 f: v, g: ""
              group (name: readers, last-delivered-id: 1-1, pending: 0)
            string (string, expires in 1m30s)
              "grüß dich"
            zset (zset)
              m: 2
            # database 3
            jobs (queue)
              waiting: 1
            """);
  }

  @Test
  void resetUndoesATestButKeepsSubscribers() throws IOException {
    Instant start = redis.now();
    client.send("SUBSCRIBE news\r\n").expect("*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n");
    redis.set("a", "1");
    String sha = redis.call("SCRIPT", "LOAD", "return 1").asString();
    redis.call("FUNCTION", "LOAD", "#!lua name=l\nredis.register_function('f', function() end)");
    redis.call("EXPIRY.ROUTE", "SET", "all", "*", "expired");
    redis.call("CONFIG", "SET", "requirepass", "x", "notify-keyspace-events", "KEA");
    redis.call("ACL", "SETUSER", "alice");
    redis.call("ACL", "SETUSER", "default", "-ping");
    redis.onAnyCommand().fail("ERR no");
    redis.advance(ofHours(1));
    redis.call("CLIENT", "PAUSE", 100_000);

    redis.reset();

    assertThat(redis.dump()).isEmpty();
    assertThat(redis.received()).isEmpty();
    assertThat(redis.now()).isEqualTo(start);
    assertThat(redis.call("ACL", "USERS").asStrings()).containsExactly("default");
    assertThat(redis.call("SCRIPT", "EXISTS", sha)).hasToString("[0]");
    assertThat(redis.call("FUNCTION", "LIST").asList()).isEmpty();
    assertThat(redis.call("EXPIRY.ROUTE", "LIST").asList()).isEmpty();
    assertThat(redis.call("CONFIG", "GET", "notify-*"))
        .hasToString("{\"notify-keyspace-events\": \"\"}");
    assertThat(redis.publish("news", "still here")).isOne();
    try (Wire fresh = new Wire(redis.port())) {
      fresh.send("PING\r\n").expect("+PONG\r\n");
    }
  }

  @Test
  void resetEndsAScriptAndRestartsTimers() throws IOException {
    try (MillraceServer server =
            MillraceServer.builder()
                .config("enable-debug-command", "yes")
                .config("busy-reply-threshold", "1")
                .start();
        Wire looping = new Wire(server.port())) {
      server.call("DEBUG", "SET-ACTIVE-EXPIRE", 0);
      looping.send(Wire.array("EVAL", "while true do end", "0"));
      Engine engine = server.broker().unwrap(Engine.class);
      TestServer.await(() -> engine.call(engine::busyError) != null);

      server.reset();

      assertThat(looping.readLine()).contains("Script killed");
      server.set("a", "1", ofSeconds(1));
      server.advance(ofSeconds(1));
      assertThat(server.call("DBSIZE").asLong()).isZero();
    }
  }

  @Test
  void aFaultTakesASubcommandAsOneTextAndNeedsAnErrorCode() throws IOException {
    redis.on("CLIENT SETNAME").fail("ERR no");
    assertThat(client.ask("CLIENT SETNAME me")).isEqualTo("-ERR no");
    assertThatThrownBy(() -> redis.on("GET").fail("-ERR no")).hasMessageContaining("its code");
  }

  @Test
  void theSeedDecidesRandomRepliesWhateverRanBefore() {
    redis.reset();
    List<String> first = draw(redis);
    redis.reset();
    assertThat(draw(redis)).isEqualTo(first);
    try (MillraceServer other = MillraceServer.builder().seed(1).start()) {
      assertThat(draw(other)).isNotEqualTo(first);
    }
  }

  @Test
  void theUrlCarriesThePassword() throws IOException {
    try (MillraceServer server = MillraceServer.builder().password("p@ss wörd").start();
        Wire stranger = new Wire(server.port());
        Jedis jedis = new Jedis(URI.create(server.url()), 30_000)) {
      stranger.send("GET a\r\n").expect("-NOAUTH");
      assertThat(jedis.ping()).isEqualTo("PONG");
    }
  }

  @Test
  void servesJedisAsACluster() {
    try (MillraceServer server = MillraceServer.builder().cluster().start();
        RedisClusterClient cluster =
            RedisClusterClient.create(new HostAndPort(server.host(), server.port()))) {
      cluster.set("a", "1");
      server.restart();
      assertThat(cluster.get("a")).isEqualTo("1");
    }
  }

  private static List<String> draw(MillraceServer server) {
    server.sadd("set", IntStream.range(0, 500).mapToObj(i -> "m" + i).toArray(String[]::new));
    return server.call("SPOP", "set", 10).asStrings();
  }

  private static void awaitReceived(MillraceServer server, int count) {
    while (server.received().size() < count) {
      LockSupport.parkNanos(10_000);
    }
  }

  @Test
  void idleTimesFollowTheClock() throws IOException {
    redis.advance(ofHours(1));
    client.ask("SET k v");
    redis.advance(ofHours(2));
    assertThat(client.ask("OBJECT IDLETIME k")).isEqualTo(":7200");
  }
}
