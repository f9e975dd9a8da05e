package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.server.RespServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TlsClientTest {
  private static final String PASSWORD = "password";

  @TempDir Path directory;

  /** One self-signed certificate serves as the server's, the client's and the authority. */
  @Test
  void theJvmsStoresServeForMutualTls() throws Exception {
    Path store = directory.resolve("store.p12");
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    assertThat(
            new ProcessBuilder(
                    keytool,
                    "-genkeypair",
                    "-keyalg",
                    "EC",
                    "-dname",
                    "CN=test",
                    "-ext",
                    "san=ip:127.0.0.1",
                    "-storepass",
                    PASSWORD,
                    "-keystore",
                    store.toString())
                .start()
                .waitFor())
        .isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
    String pem =
        Files.writeString(
                directory.resolve("all.pem"),
                block("CERTIFICATE", keys.getCertificate("mykey").getEncoded())
                    + block(
                        "PRIVATE KEY", keys.getKey("mykey", PASSWORD.toCharArray()).getEncoded()))
            .toString();
    int port = freePort();
    String url = "rediss://ann:pw@127.0.0.1:" + port;
    Properties before = (Properties) System.getProperties().clone();
    try (Broker broker =
            Broker.builder()
                .config("port", "0")
                .config("bind", "127.0.0.1")
                .config("tls-port", Integer.toString(port))
                .config("tls-cert-file", pem)
                .config("tls-key-file", pem)
                .config("tls-ca-cert-file", pem)
                .config("user", "ann on >pw ~mail +@queue +@connection")
                .build();
        RespServer unused = RespServer.startAsConfigured(broker)) {
      assertThatThrownBy(() -> JobClient.connect(url)).isInstanceOf(MillraceException.class);
      for (String kind : List.of("keyStore", "trustStore")) {
        System.setProperty("javax.net.ssl." + kind, store.toString());
        System.setProperty("javax.net.ssl." + kind + "Password", PASSWORD);
      }
      try (JobClient client = JobClient.connect(url)) {
        client.queue("mail", String.class).add("hello");
      }
      assertThat(broker.call("EXISTS", "mail")).hasToString("1");
    } finally {
      System.setProperties(before);
    }
  }

  /** It lies below the range from which the system gives out ports, so nothing takes it first. */
  private static int freePort() {
    return ThreadLocalRandom.current()
        .ints(30_000, 32_000)
        .filter(TlsClientTest::isFree)
        .findFirst()
        .orElseThrow();
  }

  private static boolean isFree(int port) {
    try (ServerSocket trial = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return trial.isBound();
    } catch (IOException inUse) {
      return false;
    }
  }

  private static String block(String label, byte[] bytes) {
    return "-----BEGIN "
        + label
        + "-----\n"
        + Base64.getMimeEncoder().encodeToString(bytes)
        + "\n-----END "
        + label
        + "-----\n";
  }
}
