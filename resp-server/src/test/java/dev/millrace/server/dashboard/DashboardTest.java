package dev.millrace.server.dashboard;

import static dev.millrace.server.dashboard.Http.HOST;
import static dev.millrace.server.dashboard.Http.OWN;
import static dev.millrace.server.dashboard.Http.basic;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.server.ForeignSchedule;
import dev.millrace.server.dashboard.Http.Answer;
import dev.millrace.server.junit.MillraceServer;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DashboardTest {
  private static final String ADD = "POST /api/action?action=add&queue=q";
  private static final String TAIL = "POST /api/tail?kind=channel&name=news&id=7";

  private final Broker broker = Broker.inMemory();
  private final Dashboard dashboard = Dashboard.start(broker);

  @AfterEach
  void closingLeavesNoThread() {
    dashboard.close();
    broker.close();
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().equals("millrace-dashboard"));
  }

  @Test
  void thePageComesWithItsPolicy() {
    Answer page = ask("GET /", "Sec-Fetch-Site: cross-site");
    assertThat(page.status()).isEqualTo(200);
    assertThat(page.head()).contains("default-src 'none'", "frame-ancestors 'none'", "nosniff");
    assertThat(dashboard.url()).hasHost("127.0.0.1");
    assertThat(ask("GET /views/../../Site.class").status()).isEqualTo(404);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "shop.example",
        "localhost.shop.example",
        "192.0.2.7",
        "",
        "localhost\r\nHost: localhost"
      })
  void aForeignHostIsRefused(String host) {
    assertThat(Http.ask(dashboard.port(), ADD, "Host: " + host, OWN).status()).isBetween(400, 403);
    assertThat(broker.exists("q")).isFalse();
  }

  @Test
  void furtherHostsMayBeNamed() {
    broker.call("CONFIG", "SET", "dashboard-hosts", "queues.example 192.0.2.7");
    for (String host : List.of("Queues.Example:443", "192.0.2.7", "[::1]:80", "127.0.0.1:9")) {
      assertThat(Http.ask(dashboard.port(), "GET /metrics", "Host: " + host).status())
          .isEqualTo(200);
    }
  }

  @Test
  void otherSitesCannotAct() {
    for (String header :
        List.of(
            "Origin: http://shop.example",
            "Origin: http://localhost:1",
            "Origin: null",
            "Sec-Fetch-Site: same-site")) {
      assertThat(ask(ADD, header).status()).as(header).isEqualTo(403);
    }
    assertThat(Http.ask(dashboard.port(), ADD, HOST).status()).isEqualTo(403);
    assertThat(ask(ADD.replace("POST", "GET")).status()).isEqualTo(404);
    assertThat(broker.exists("q")).isFalse();
    assertThat(ask(ADD, "Origin: http://localhost").body()).isEqualTo("\"@1\"\n");
  }

  @Test
  void itAsksForTheBrokersPassword() {
    broker.call("CONFIG", "SET", "requirepass", "sé:same");
    for (String path : List.of("GET /metrics", "GET /api/keys", "GET /api/status", TAIL)) {
      assertThat(ask(path).status()).isEqualTo(401);
      assertThat(ask(path, basic("default:wrong")).status()).isEqualTo(401);
    }
    assertThat(ask("GET /metrics").head()).contains("Basic realm");
    assertThat(ask("GET /api/keys").head()).doesNotContain("Basic realm");
    assertThat(ask("GET /metrics", basic(":sé:same")).status()).isEqualTo(200);
    assertThat(ask("GET /api/status", basic("default:sé:same")).head())
        .contains("user=default&signedIn=yes");
    assertThat(ask("GET /health").body()).isEqualTo("ready\n");
  }

  @Test
  void aUserIsHeldToItsRules() {
    broker.call("ACL", "SETUSER", "default", "-@all", "+@read", "+info", "resetkeys", "~mail");
    broker.call(
        "FLOW.ADD",
        2,
        "mail",
        "pay",
        "JOB",
        "pay",
        0,
        "x",
        "NAME",
        "secret",
        "JOB",
        "mail",
        1,
        "y");
    assertThat(ask("GET /api/queues").body()).contains("mail").doesNotContain("pay");
    assertThat(ask("GET /metrics").body()).contains("mail").doesNotContain("pay");
    assertThat(ask("GET /api/flow?queue=mail&id=@1").body())
        .contains("pay")
        .doesNotContain("secret");
    assertThat(ask("GET /api/job?queue=pay&id=@1").status()).isEqualTo(403);
    assertThat(ask("POST /api/action?action=pause&queue=mail").status()).isEqualTo(403);
    assertThat(ask(TAIL).status()).isEqualTo(403);
  }

  @ParameterizedTest
  @CsvSource({"resetchannels, 403", "off, 401"})
  void aTailEndsWhenItsUserMayNoLongerListen(String rule, int status) throws InterruptedException {
    broker.call("ACL", "SETUSER", "ann", "on", ">p", "+@all", "&news");
    assertThat(ask("POST /api/tail?kind=pattern&name=*&id=1", basic("ann:p")).status())
        .isEqualTo(403);
    assertThat(ask(TAIL, basic("ann:p")).body()).contains("\"isNew\":true");
    broker.publish("news", "before");
    while (!ask(TAIL, basic("ann:p")).body().contains("before")) {
      Thread.sleep(5);
    }
    broker.call("ACL", "SETUSER", "ann", rule);
    // The subscription ends on a thread of its own.
    while (ask(TAIL, basic("ann:p")).status() != status) {
      Thread.sleep(5);
    }
    assertThat(broker.publish("news", "after")).isZero();
  }

  @Test
  void tailsAreBoundedAndEndWithTheirPageOrTheDashboard() {
    for (int i = 0; i < 32; i++) {
      assertThat(ask(TAIL + i).status()).isEqualTo(200);
    }
    assertThat(ask(TAIL).body()).startsWith("32 tails are open already");
    ask("DELETE /api/tail?id=70");
    assertThat(broker.publish("news", "anyone?")).isEqualTo(31);
    dashboard.close();
    assertThat(broker.publish("news", "anyone?")).isZero();
  }

  @Test
  void itsOwnCommandsStayOutOfTheStatistics() {
    broker.call("ACL", "SETUSER", "default", "-pttl");
    broker.set("greeting", "hello");
    broker.call("CONFIG", "RESETSTAT");
    broker.call("CONFIG", "SET", "slowlog-log-slower-than", 0);
    assertThat(ask("GET /api/keys").head()).contains("keys=all&denied=pttl");
    assertThat(ask("GET /api/queue?queue=greeting").status()).isEqualTo(400);

    assertThat(ask("GET /api/slow-commands").body()).contains("CONFIG").doesNotContain("dashboard");
    assertThat(ask("GET /metrics").body())
        .contains("millrace_error_replies_total 0\n", "command=\"config|set\"")
        .doesNotContain("command=\"hello\"", "command=\"pttl\"", "command=\"scan\"");
  }

  @Test
  void aFullBrokerStaysReadyAndSaysThatItIsFull() {
    broker.set("large", "x".repeat(2 << 20));
    assertThat(ask("GET /metrics").body()).contains("millrace_accepting_producers 1\n");
    broker.call("CONFIG", "SET", "maxmemory", "1mb");
    assertThat(ask("GET /health"))
        .returns(200, Answer::status)
        .returns("ready, but refusing producers: memory is full\n", Answer::body);
    assertThat(ask("GET /metrics").body())
        .contains("millrace_accepting_producers 0\n", "millrace_data_limit_bytes 1048576\n");
    broker.call("DEL", "large");
    assertThat(ask("GET /health").body()).isEqualTo("ready\n");
    assertThat(ask("GET /metrics").body()).contains("millrace_accepting_producers 1\n");
  }

  @Test
  void aFullDiskIsNamedAsTheCause(@TempDir Path directory) {
    try (Broker durable = Broker.builder().directory(directory).build();
        Dashboard watching = Dashboard.start(durable)) {
      durable.set("greeting", "hello");
      durable.call("CONFIG", "SET", "maxdisk", "1");
      assertThat(Http.ask(watching.port(), "GET /health", HOST).body())
          .isEqualTo("ready, but refusing producers: the disk is full\n");
      assertThat(Http.ask(watching.port(), "GET /metrics", HOST).body())
          .contains("millrace_accepting_producers 0\n");
    }
  }

  @Test
  void theOverviewAndTheMetricsGoOnWhileACopyIsLoaded() {
    broker.set("greeting", "hello");
    Engine engine = broker.unwrap(Engine.class);
    engine.run(() -> engine.status().setLoading(true));
    assertThat(ask("GET /api/keys").body()).startsWith("The broker is loading");
    assertThat(ask("GET /api/overview").body()).contains("loading a copy", "\"queues\":null");
    assertThat(ask("GET /metrics").status()).isEqualTo(200);
  }

  @Test
  void aValueIsReadOnlySoFar() {
    broker.set("large", "x".repeat(5_000_000));
    assertThat(ask("GET /api/value?key=large&from=4128768").body())
        .contains("\"length\":5000000", "\"to\":4194304", "\"canGoOn\":false");
    assertThat(ask("GET /api/value?key=large&from=4194304").status()).isEqualTo(400);
    assertThat(ask("GET /api/value?key=missing").body()).contains("no such element");
  }

  @Test
  void aPauseIsNamedAndHoldsUpNoRequest() {
    broker.call("CLIENT", "PAUSE", 600_000);
    assertThat(ask("GET /api/queues").body()).startsWith("CLIENT PAUSE holds back");
    assertThat(ask("GET /health").body()).isEqualTo("ready, but paused by CLIENT PAUSE\n");
  }

  @Test
  void requestsAndAnswersAreBounded() {
    assertThat(ask(ADD, "Content-Length: 2000000").status()).isEqualTo(413);
    assertThat(ask("GET /api/keys?match=%").body()).contains("malformed escape");
    assertThat(ask("GET /api/keys?match=" + "x".repeat(17_000)).status()).isEqualTo(400);
    broker.call("JOB.ADD", "q", "x".repeat(5_000_000));
    assertThat(ask("GET /api/jobs?queue=q&state=waiting").body()).hasSizeLessThan(2000);
    assertThat(ask("GET /api/job?queue=q&id=@1").body())
        .hasSizeBetween(65_000, 67_000)
        .contains("(5000000 bytes)");
    assertThat(ask("GET /api/job-field?queue=q&id=@1&from=4000000").body())
        .hasSizeBetween(65_000, 67_000)
        .contains("\"end\":4065536", "\"more\":true");

    List<Object> flow = new ArrayList<>(List.of(1, "f", "JOB", "f", 0, "root", "ID", "root"));
    for (int child = 0; child < 3000; child++) {
      Collections.addAll(flow, "JOB", "f", 1 + child / 60, "x");
    }
    broker.call("FLOW.ADD", flow.toArray());
    assertThat(ask("GET /api/flow?queue=f&id=@2000").body().split("\"id\"", -1))
        .hasSizeBetween(100, 200);
  }

  @Test
  void queuesComeInPages() {
    for (int i = 100; i < 160; i++) {
      broker.call("JOB.ADD", "q" + i, "x");
    }
    assertThat(ask("GET /api/queues").body())
        .contains("q149", "\"next\":\"q150\"")
        .doesNotContain("q151");
    assertThat(ask("GET /api/queues?from=q150").body()).contains("q159", "\"next\":null");
    assertThat(ask("GET /api/queues?prefix=q12").body())
        .contains("q120", "q129")
        .doesNotContain("q119", "q130");
    assertThat(ask("GET /api/queues?db=1").body()).contains("\"queues\":[]");
  }

  @Test
  void noParameterBreaksAView() {
    broker.call("JOB.ADD", "q", "x", "DELAY", 60_000);
    broker.call("ZADD", "z", "inf", "m");
    broker.call("XADD", "s", "*", "f", "v");
    broker.rpush("l", "e");
    String[] values = {
      "", "q", "z", "s", "l", "0", "-1", "9999999999", "%ff%00", "@1", "delayed", "[", "shard"
    };
    Random random = new Random(1);
    for (String view :
        "overview clients slow-commands queues bullmq queue timeline schedules halts jobs job job-field flow keys key value channels"
            .split(" ", -1)) {
      for (int round = 0; round < 20; round++) {
        StringBuilder request = new StringBuilder("GET /api/" + view + "?");
        for (String name :
            "queue bullmq id state from children field text prefix key cursor match type kind at entry"
                .split(" ", -1)) {
          request.append(name + "=" + values[random.nextInt(values.length)] + "&");
        }
        assertThat(ask(request.toString()).status()).as("%s", request).isIn(200, 400);
      }
    }
  }

  @Test
  void theTimelineSaysWhyAScheduleIsSetAside() {
    for (int i = 0; i < 50; i++) {
      broker.call("SCHEDULE.SET", "q", "s" + i, "CRON", "@yearly", "JOB", "x");
    }
    ForeignSchedule.store(broker, "q", "s");
    broker.unwrap(Engine.class).fireDueTimers();

    assertThat(ask("GET /api/timeline").body()).contains("unknown time zone", "Mars/Olympus");
  }

  @Test
  void labelsStayTextAndApart() {
    for (Object name : List.of("a\"} 1\nb", "é\\", new byte[] {-1}, "\"\\xff\"")) {
      broker.call("JOB.ADD", name, "x");
    }
    assertThat(
            ask("GET /metrics")
                .body()
                .lines()
                .filter(line -> line.startsWith("millrace_queue_paused")))
        .doesNotHaveDuplicates()
        .hasSize(4)
        .contains("millrace_queue_paused{db=\"0\",queue=\"é\\\\\"} 0");
  }

  @Test
  void aCancelledJobIsCountedApartAndOutlastsABulkRetry() {
    broker.call("JOB.ADD", "reminders", "x");
    assertThat(ask("POST /api/action?action=cancel&queue=reminders&id=@1").body()).isEqualTo("1\n");
    assertThat(ask("POST /api/action?action=retry-all&queue=reminders").status()).isEqualTo(409);
    assertThat(ask("GET /metrics").body().lines())
        .contains(
            "millrace_queue_jobs{db=\"0\",queue=\"reminders\",state=\"cancelled\"} 1",
            "millrace_queue_jobs_cancelled_total{db=\"0\",queue=\"reminders\"} 1",
            "millrace_queue_jobs_failed_total{db=\"0\",queue=\"reminders\"} 0");
  }

  @Test
  void theMetricsShowHowNearAQueueIsToItsLimit() {
    broker.call("QUEUE.CONFIG", "limited", "max-waiting", 5);
    broker.call("JOB.ADD", "limited", "x", "DELAY", 60_000);
    broker.call("JOB.ADD", "free", "x");
    assertThat(ask("GET /metrics").body().lines())
        .contains(
            "millrace_queue_halted_groups{db=\"0\",queue=\"limited\"} 0",
            "millrace_queue_unfinished_jobs{db=\"0\",queue=\"limited\"} 1",
            "millrace_queue_max_waiting_jobs{db=\"0\",queue=\"limited\"} 5")
        .noneMatch(line -> line.contains("max_waiting") && line.contains("free"));
  }

  @Test
  void aClosedBrokerIsNotReady() {
    broker.close();
    assertThat(ask("GET /health").status()).isEqualTo(503);
  }

  @Test
  void theTestKitOpensIt() {
    try (MillraceServer kit = MillraceServer.start()) {
      kit.set("greeting", "hello");
      assertThat(Http.ask(kit.dashboard().getPort(), "GET /api/keys", HOST, OWN).body())
          .contains("greeting");
      assertThat(kit.received()).isEmpty();
    }
  }

  @Test
  void itUsesTheBrokersTls(@TempDir Path directory) throws Exception {
    String openssl =
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key -out cert";
    assertThat(
            new ProcessBuilder(openssl.split(" ", -1))
                .directory(directory.toFile())
                .start()
                .waitFor())
        .isZero();
    try (Broker secured =
            Broker.builder()
                .config("tls-port", "6380")
                .config("tls-cert-file", directory.resolve("cert").toString())
                .config("tls-key-file", directory.resolve("key").toString())
                .config("tls-auth-clients", "no")
                .build();
        Dashboard https = Dashboard.start(secured);
        Socket socket =
            trusting(directory.resolve("cert"))
                .getSocketFactory()
                .createSocket("127.0.0.1", https.port())) {
      assertThat(https.url()).hasScheme("https");
      assertThat(Http.read(Http.send(socket, "GET /metrics", HOST)).body())
          .contains("millrace_writable 1");
    }
  }

  @Test
  void theMetricsShowWhatIsOnDiskAndBothLimits(@TempDir Path directory) throws Exception {
    try (Broker durable =
            Broker.builder()
                .config("dir", directory.toString())
                .config("dashboard-port", "0")
                .config("maxmemory", "1mb")
                .config("maxdisk", "50mb")
                .config("spill-to-disk", "always")
                .build();
        Dashboard own = Dashboard.start(durable);
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), own.port())) {
      durable.call("SET", "cold", "x".repeat(5000));
      durable.call("SAVE");

      assertThat(Http.read(Http.send(socket, "GET /metrics", HOST)).body())
          .contains(
              "millrace_data_spilled_bytes 5000\n",
              "millrace_block_files_bytes 5012\n",
              "millrace_data_limit_bytes 1048576\n",
              "millrace_disk_max_bytes 52428800\n",
              "millrace_disk_headroom_bytes ");
    }
  }

  private static SSLContext trusting(Path certificate) throws Exception {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    try (var in = Files.newInputStream(certificate)) {
      store.setCertificateEntry(
          "server", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }

  private Answer ask(String request, String... headers) {
    return Http.ask(dashboard.port(), request, withOwn(headers));
  }

  private static String[] withOwn(String[] headers) {
    return Stream.concat(Stream.of(HOST, OWN), Stream.of(headers)).toArray(String[]::new);
  }
}
