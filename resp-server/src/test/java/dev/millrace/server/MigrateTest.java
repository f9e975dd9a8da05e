package dev.millrace.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.memory.ClientMemory;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A paused target stands for a slow network. */
class MigrateTest {
  private static final String KEPT =
      "-ERR key 'a' was copied but not deleted, because it changed meanwhile";

  private final TestServer source = new TestServer("slowlog-log-slower-than", "0");
  private final TestServer target = new TestServer();
  private Wire caller;

  @BeforeEach
  void fill() throws IOException {
    caller = source.connect();
    source.broker.call("MSET", "a", "1", "b", "2");
  }

  @AfterEach
  void close() throws IOException {
    source.close();
    target.close();
  }

  @Test
  void keysMoveWithTheirDeadlines() throws IOException {
    source.broker.call("EXPIRE", "a", 1000);
    source.broker.call("JOB.ADD", "jobs", "work");
    assertThat(migrate("\"\" 0 30000 KEYS a missing jobs a")).isEqualTo("+OK");
    assertThat(keys(source)).isEqualTo("b");
    assertThat(target.broker.call("TTL", "a").asLong()).isBetween(1L, 1000L);
    assertThat(target.broker.call("JOB.TAKE", "jobs").toString()).contains("work");
    assertThat(migrate("a 0 30000")).isEqualTo("+NOKEY");
  }

  @Test
  void onlyConfirmedKeysAreDeleted() throws IOException {
    IntStream.range(0, 250).forEach(i -> source.broker.set("k" + i, "v".repeat(i * 100)));
    String many = IntStream.range(0, 250).mapToObj(i -> "k" + i).collect(Collectors.joining(" "));
    target.broker.set("a", "theirs");
    assertThat(migrate("\"\" 0 30000 KEYS a b " + many))
        .isEqualTo(
            "-ERR Target instance replied with error: BUSYKEY Target key name already exists.");
    assertThat(keys(source)).isEqualTo("a");
    assertThat(target.broker.get("k249")).contains("v".repeat(24_900));
    assertThat(migrate("a 0 30000 COPY REPLACE")).isEqualTo("+OK");
    assertThat(target.broker.get("a")).contains("1").isEqualTo(source.broker.get("a"));
  }

  @Test
  void nothingIsSentAfterARefusedPasswordOrDatabase() throws IOException {
    target.broker.call("ACL", "SETUSER", "KEYS", "on", ">secret", "+@all", "~*");
    assertThat(migrate("a 99 30000")).endsWith("DB index is out of range");
    assertThat(migrate("a 0 30000 AUTH2 KEYS wrong")).contains("WRONGPASS");
    assertThat(keys(target)).isEmpty();
    assertThat(migrate("a 0 30000 AUTH2 KEYS secret")).isEqualTo("+OK");
    assertThat(keys(target)).isEqualTo("a");
  }

  @Test
  void passwordsAreNotShown() throws IOException {
    Wire monitor = source.connect();
    monitor.ask("MONITOR");
    assertThat(migrate("missing 0 30000 AUTH secret AUTH2 ann secret COPY")).isEqualTo("+NOKEY");
    assertThat(monitor.readLine())
        .endsWith("\"AUTH\" \"(redacted)\" \"AUTH2\" \"(redacted)\" \"(redacted)\" \"COPY\"");
    assertThat(source.broker.call("SLOWLOG", "GET").toString())
        .contains("MIGRATE")
        .doesNotContain("secret");
  }

  @Test
  void rulesApplyToTheKeysThatMove() throws IOException {
    source.broker.call("ACL", "SETUSER", "default", "resetkeys", "~a");
    assertThat(migrate("b 0 30000 AUTH KEYS")).startsWith("-NOPERM");
    assertThat(migrate("\"\" 0 30000 KEYS a b")).startsWith("-NOPERM");
    assertThat(migrate("\"\" 0 30000 KEYS a")).isEqualTo("+OK");
  }

  @Test
  void bothEndsAreDangerous() {
    assertThat(source.broker.call("ACL", "CAT", "dangerous").asStrings())
        .contains("migrate", "restore", "restore-asking");
  }

  @Test
  void othersGoOnAndAKeyThatTheyChangeStays() throws IOException {
    beginHeld("\"\" 0 30000 KEYS a b");
    assertThat(source.connect().ask("INCR a")).isEqualTo(":2");
    target.broker.call("CLIENT", "UNPAUSE");
    assertThat(caller.readLine()).isEqualTo(KEPT);
    assertThat(keys(source)).isEqualTo("a");
    assertThat(target.broker.get("a")).contains("1");
  }

  @Test
  void aKeyThatIsDeletedMeanwhileIsNamed() throws IOException {
    source.broker.call("RPUSH", "list", "job");
    beginHeld("list 0 30000");
    source.broker.call("LPOP", "list");
    target.broker.call("CLIENT", "UNPAUSE");
    assertThat(caller.readLine())
        .isEqualTo("-ERR key 'list' was copied, but was deleted here meanwhile");
  }

  @Test
  void aKeyMayExpireMeanwhile() throws IOException {
    ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
    try (TestServer timed = new TestServer(Broker.builder().clock(clock))) {
      timed.broker.call("SET", "a", "1", "EX", 10);
      caller = timed.connect();
      beginHeld("a 0 30000");
      clock.advance(Duration.ofSeconds(10));
      target.broker.call("CLIENT", "UNPAUSE");
      assertThat(caller.readLine()).isEqualTo("+OK");
    }
  }

  @Test
  void aKeyThatIsSwappedInStays() throws IOException {
    source.broker.call("COPY", "b", "a", "DB", 1);
    beginHeld("a 0 30000");
    source.broker.call("SWAPDB", 0, 1);
    target.broker.call("CLIENT", "UNPAUSE");
    assertThat(caller.readLine()).isEqualTo(KEPT);
    assertThat(source.broker.get("a")).contains("2");
  }

  @Test
  void aKeyThatIsSentToItselfStays() throws IOException {
    assertThat(caller.ask(command(source.server.port(), "a 0 30000 REPLACE"))).isEqualTo(KEPT);
    assertThat(source.broker.get("a")).contains("1");
  }

  @Test
  void aTimeoutLosesNothing() throws IOException {
    target.broker.call("CLIENT", "PAUSE", 600_000, "WRITE");
    assertThat(migrate("a 0 20")).startsWith("-IOERR error or timeout");
    assertThat(keys(source)).isEqualTo("a b");
  }

  @Test
  void anotherKindOfServerConfirmsNothing() throws IOException {
    try (ServerSocket web = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      caller.send(command(web.getLocalPort(), "a 0 30000") + "\r\n");
      try (Socket accepted = web.accept()) {
        accepted.getOutputStream().write("HTTP/1.1 200 OK\r\n".getBytes(StandardCharsets.UTF_8));
        assertThat(caller.readLine()).startsWith("-IOERR").endsWith("not that of a Redis server");
      }
    }
    assertThat(keys(source)).isEqualTo("a b");
  }

  @Test
  void theTransferEndsWithItsCaller() throws IOException {
    beginHeld("a 0 600000");
    caller.close();
    target.awaitSessions(0);
    assertThat(keys(source)).isEqualTo("a b");
  }

  @Test
  void payloadsCountAsClientMemoryWhileTheyAreUnderWay() throws IOException {
    byte[] noise = new byte[100_000];
    new Random(1).nextBytes(noise);
    source.broker.call("SET", "a", noise);
    ClientMemory memory = source.broker.unwrap(Engine.class).clientMemory();
    beginHeld("a 0 600000");
    TestServer.await(() -> memory.totalBytes() > noise.length);
    caller.close();
    TestServer.await(() -> memory.totalBytes() == 0);
  }

  @Test
  void theTransferEndsWithItsBroker() throws IOException {
    beginHeld("a 0 600000");
    source.broker.close();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().equals("millrace-migrate"));
  }

  @Test
  void aTransactionCannotWaitForTheNetwork() throws IOException {
    caller.ask("MULTI");
    migrate("a 0 30000");
    assertThat(caller.ask("EXEC")).isEqualTo("*1");
    assertThat(caller.readLine()).startsWith("-ERR MIGRATE cannot run in a transaction or script");
  }

  @Test
  void theDeletionIsDurable(@TempDir Path directory) {
    try (Broker durable = Broker.open(directory)) {
      durable.call("MSET", "a", "1", "b", "2");
      durable.call("MIGRATE", "127.0.0.1", target.server.port(), "a", 0, 30_000);
    }
    try (Broker durable = Broker.open(directory)) {
      assertThat(durable.call("KEYS", "*").asStrings()).containsExactly("b");
    }
    assertThat(keys(target)).isEqualTo("a");
  }

  private void beginHeld(String arguments) throws IOException {
    target.broker.call("CLIENT", "PAUSE", 600_000, "WRITE");
    caller.send(command(target.server.port(), arguments) + "\r\n");
    target.awaitBlocked(1);
  }

  private String migrate(String arguments) throws IOException {
    return caller.ask(command(target.server.port(), arguments));
  }

  private static String command(int port, String arguments) {
    return "MIGRATE 127.0.0.1 " + port + " " + arguments;
  }

  private static String keys(TestServer server) {
    return server.broker.call("KEYS", "*").asStrings().stream()
        .sorted()
        .collect(Collectors.joining(" "));
  }
}
