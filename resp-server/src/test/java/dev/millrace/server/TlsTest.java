package dev.millrace.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.internal.config.SettingException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.KeyStore;
import java.security.Security;
import java.security.cert.CertificateFactory;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files come from {@code openssl}, as operators' do. */
class TlsTest {
  private static final String EC = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";

  @TempDir static Path directory;

  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private Broker broker;
  private int port;

  @BeforeAll
  static void makeCertificates() throws Exception {
    for (String name : List.of("ec", "ann", "stranger")) {
      openssl("req -x509 %s -subj /CN=%s -keyout %<s.key -out %<s.crt".formatted(EC, name));
      openssl(
          "pkcs12 -export -in %s.crt -inkey %<s.key -out %<s.p12 -passout pass:p".formatted(name));
    }
    openssl(
        "req -x509 -newkey rsa:2048 -passout pass:hush -subj /CN=rsa -keyout rsa.key -out rsa.crt");
    openssl("req -x509 -newkey ed25519 -nodes -subj /CN=ed -keyout ed.key -out ed.crt");
  }

  @AfterEach
  void close() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "rsa, pkcs8 -topk8 -v2 des3 -passin pass:hush -passout pass:hush",
    "rsa, rsa -traditional -passin pass:hush",
    "rsa, rsa -traditional -aes256 -passin pass:hush -passout pass:hush",
    "rsa, rsa -traditional -aes128 -passin pass:hush -passout pass:hush",
    "ec, ec -aes192 -passout pass:hush",
    "ec, pkcs8 -topk8 -v2 aes128 -v2prf hmacWithSHA1 -passout pass:hush",
    "ec, pkcs8 -topk8 -v2 aes192 -v2prf hmacWithSHA384 -passout pass:hush",
    "ed, pkcs8 -topk8 -v2 aes256 -v2prf hmacWithSHA512 -passout pass:hush",
    "ec, ec -param_enc explicit",
    "ec, ec",
    "ec, ec -des3 -passout pass:hush",
    "ec, pkcs8 -topk8 -passout pass:hush",
    "ed, pkey"
  })
  void keysAreReadAsOpensslWritesThem(String name, String conversion) throws Exception {
    openssl(conversion + " -in " + name + ".key -out converted.key");
    Path key = directory.resolve("converted.key");
    Files.writeString(key, "\uFEFF" + Files.readString(key).replace("\n", "\r\n"));
    start(
        "tls-cert-file",
        name + ".crt",
        "tls-key-file",
        "converted.key",
        "tls-key-file-pass",
        "hush");
    assertThat(connect("ann", name).ask("PING")).isEqualTo("+PONG");
  }

  @ParameterizedTest
  @CsvSource({
    "tls-cert-file, missing, no such file",
    "tls-cert-file, ec.key, holds no certificate",
    "tls-key-file, ec.crt, holds no private key",
    "tls-key-file, ann.key, not the key of the first certificate",
    "tls-key-file, ed.key, not the key of the first certificate",
    "tls-key-file, rsa.key, tls-key-file-pass does not decrypt it",
    "tls-ca-cert-file, '', tls-auth-clients no",
    "tls-ca-cert-dir, ., openssl rehash",
    "tls-protocols, TLSv1.1, only TLSv1.2 and TLSv1.3",
    "tls-ciphers, DEFAULT:!MEDIUM, not the name of a cipher"
  })
  void aBadSettingIsNamed(String setting, String value, String cause) {
    assertThatThrownBy(() -> start(setting, value, "tls-key-file-pass", "wrong-hush"))
        .isInstanceOf(SettingException.class)
        .hasMessageContainingAll(setting, cause)
        .hasMessageNotContaining("hush");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ec -aes256", "pkcs8 -topk8"})
  void aPasswordNeedNotBeAscii(String conversion) throws Exception {
    Files.writeString(directory.resolve("password"), "h\u00fcsh\u20ac");
    openssl(conversion + " -passout file:password -in ec.key -out converted.key");
    start("tls-key-file", "converted.key", "tls-key-file-pass", "h\u00fcsh\u20ac");
    assertThat(connect("ann", "ec").ask("PING")).isEqualTo("+PONG");
    assertThat(Security.getProvider("BC")).isNull();
  }

  @ParameterizedTest
  @CsvSource({
    "ec -aes256 -passout pass:other, 0, does not decrypt it",
    "ec -camellia128 -passout pass:hush, 0, its encryption is not supported",
    "pkcs8 -topk8 -scrypt -passout pass:hush, 0, its encryption is not supported",
    "pkcs8 -topk8 -v1 PBE-SHA1-3DES -passout pass:hush, 0, its encryption is not supported",
    "pkcs8 -topk8 -passout pass:hush, 2, its content is damaged",
    "ec, 2, its content is damaged"
  })
  void aKeyThatCannotBeReadNamesTheCause(String conversion, int lostLine, String cause)
      throws Exception {
    openssl(conversion + " -in ec.key -out converted.key");
    if (lostLine > 0) {
      List<String> lines = new ArrayList<>(Files.readAllLines(directory.resolve("converted.key")));
      lines.remove(lostLine);
      Files.write(directory.resolve("converted.key"), lines);
    }
    assertThatThrownBy(() -> start("tls-key-file", "converted.key", "tls-key-file-pass", "hush"))
        .isInstanceOf(SettingException.class)
        .hasMessageContainingAll("tls-key-file", cause);
  }

  @Test
  void withoutBouncyCastleAPlainKeyWorksAndAnotherNamesTheDependency() throws Exception {
    openssl("ec -in ec.key -out traditional.key");
    List<URL> classPath = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      if (!entry.contains("bouncycastle")) {
        classPath.add(Path.of(entry).toUri().toURL());
      }
    }
    try (URLClassLoader loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Method start =
          loader
              .loadClass(Embedder.class.getName())
              .getMethod("start", Path.class, String.class, int.class);
      start.invoke(null, directory, "ec.key", TestServer.freePort());
      assertThatThrownBy(
              () -> start.invoke(null, directory, "traditional.key", TestServer.freePort()))
          .cause()
          .hasMessageContainingAll("tls-key-file", "org.bouncycastle:bcpkix-jdk18on");
    }
  }

  /** An application that starts and stops a server with TLS. */
  public static final class Embedder {
    private Embedder() {}

    public static void start(Path files, String key, int port) {
      try (Broker broker =
          Broker.builder()
              .config("bind", "127.0.0.1")
              .config("port", "0")
              .config("tls-port", Integer.toString(port))
              .config("tls-auth-clients", "no")
              .config("tls-cert-file", files.resolve("ec.crt").toString())
              .config("tls-key-file", files.resolve(key).toString())
              .build()) {
        RespServer.startAsConfigured(broker).close();
      }
    }
  }

  @Test
  void onlyCertifiedClientsGetIn() throws Exception {
    assertThat(start().port()).isZero();
    for (String client : Arrays.asList("stranger", null)) {
      assertThatThrownBy(() -> connect(client, "ec").ask("SET k v"))
          .isInstanceOfAny(IOException.class, AssertionError.class);
    }
    try (Wire plain = new Wire(port)) {
      assertThat(plain.send("SET k v\r\n").readToEnd()).doesNotContain("OK");
    }
    assertThat(connect("ann", "ec").ask("EXISTS k")).isEqualTo(":0");
  }

  @Test
  void aCertificateMayNameAUser() throws Exception {
    start(
        "tls-auth-clients",
        "optional",
        "tls-auth-clients-user",
        "CN",
        "requirepass",
        "p",
        "user",
        "ann on +@all");
    connect("ann", "ec").send("ACL WHOAMI\r\n").expect(Wire.bulk("ann"));
    assertThat(connect(null, "ec").ask("PING")).startsWith("-NOAUTH");
    broker.call("ACL", "SETUSER", "ann", "off");
    assertThat(connect("ann", "ec").ask("PING")).startsWith("-NOAUTH");
  }

  @ParameterizedTest
  @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
  void largeRepliesArriveWholeBeforeTheClose(String protocol) throws Exception {
    start("tls-protocols", protocol, "tls-ciphers", "ECDHE-ECDSA-AES128-GCM-SHA256");
    String value = "v".repeat(2_000_000);
    String replies =
        connect("ann", "ec")
            .send(Wire.array("SET", "k", value) + "GET k\r\nGET k\r\nQUIT\r\n")
            .readToEnd();
    assertThat(replies.equals("+OK\r\n" + Wire.bulk(value).repeat(2) + "+OK\r\n")).isTrue();
  }

  @Test
  void aBlockedClientThatLeavesTakesNothing() throws Exception {
    start();
    Wire wire = connect("ann", "ec").send("BLPOP k 0\r\n");
    TestServer.await(() -> broker.call("INFO").toString().contains("blocked_clients:1"));
    wire.close();
    TestServer.await(() -> broker.call("INFO").toString().contains("blocked_clients:0"));
    broker.call("LPUSH", "k", "v");
    assertThat(broker.call("LLEN", "k")).hasToString("1");
  }

  @Test
  void aRenewedCertificateIsTakenOnceItsKeyIsThere() throws Exception {
    Path certificate = Files.copy(directory.resolve("ec.crt"), directory.resolve("live.crt"));
    Path key = Files.copy(directory.resolve("ec.key"), directory.resolve("live.key"));
    start("tls-cert-file", "live.crt", "tls-key-file", "live.key");
    Files.write(certificate, Files.readAllBytes(directory.resolve("ed.crt")));
    Files.setLastModifiedTime(certificate, FileTime.fromMillis(1000));
    assertThat(connect("ann", "ec").ask("PING")).isEqualTo("+PONG");
    Files.write(key, Files.readAllBytes(directory.resolve("ed.key")));
    Files.setLastModifiedTime(key, FileTime.fromMillis(1000));
    assertThat(connect("ann", "ed").ask("PING")).isEqualTo("+PONG");
  }

  private RespServer start(String... settings) throws IOException {
    port = TestServer.freePort();
    BrokerBuilder builder =
        Broker.builder()
            .directory(directory)
            .config("appendonly", "no")
            .config("save", "")
            .config("bind", "127.0.0.1")
            .config("port", "0")
            .config("tls-port", Integer.toString(port))
            .config("tls-cert-file", "ec.crt")
            .config("tls-key-file", "ec.key")
            .config("tls-ca-cert-file", "ann.crt");
    for (int i = 0; i < settings.length; i += 2) {
      builder.config(settings[i], settings[i + 1]);
    }
    broker = builder.build();
    opened.push(broker);
    RespServer server = RespServer.startAsConfigured(broker);
    opened.push(server);
    return server;
  }

  /** As a client, or with null as nobody, that trusts only the named server. */
  private Wire connect(String client, String server) throws Exception {
    KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
    keys.init(
        client == null
            ? null
            : KeyStore.getInstance(directory.resolve(client + ".p12").toFile(), new char[] {'p'}),
        new char[] {'p'});
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (InputStream in = Files.newInputStream(directory.resolve(server + ".crt"))) {
      trusted.setCertificateEntry(
          server, CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    Wire wire = new Wire(context.getSocketFactory().createSocket(), port);
    opened.push(wire);
    return wire;
  }

  private static void openssl(String arguments) throws InterruptedException {
    try {
      Process process =
          new ProcessBuilder(("openssl " + arguments).split(" ", -1))
              .directory(directory.toFile())
              .redirectErrorStream(true)
              .start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      assertThat(process.waitFor()).as(output).isZero();
    } catch (IOException e) {
      abort("openssl is not installed");
    }
  }
}
