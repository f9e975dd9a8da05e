package dev.millrace.server.tls;

import static dev.millrace.broker.internal.config.TlsDirectives.AUTH_CLIENTS;
import static dev.millrace.broker.internal.config.TlsDirectives.CA_CERT_DIR;
import static dev.millrace.broker.internal.config.TlsDirectives.CA_CERT_FILE;
import static dev.millrace.broker.internal.config.TlsDirectives.CERT_FILE;
import static dev.millrace.broker.internal.config.TlsDirectives.CLIENT_CERT_FILE;
import static dev.millrace.broker.internal.config.TlsDirectives.CLIENT_KEY_FILE;
import static dev.millrace.broker.internal.config.TlsDirectives.CLIENT_KEY_FILE_PASS;
import static dev.millrace.broker.internal.config.TlsDirectives.KEY_FILE;
import static dev.millrace.broker.internal.config.TlsDirectives.KEY_FILE_PASS;

import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes an SSL context from the files that the settings name: the server's certificate and key, and
 * the authorities that vouch for its clients.
 */
final class SslContextLoader {
  /**
   * A key store requires a password. It protects nothing here, as the store never leaves memory.
   */
  private static final String STORE_PASSWORD = "unused";

  private interface Parser<T> {
    T parse(Path file) throws IOException, GeneralSecurityException;
  }

  private SslContextLoader() {}

  /** Throws {@link SettingException}, naming the directive, its file and the cause. */
  static SSLContext load(Settings settings) {
    KeyManager[] keys = keys(settings, CERT_FILE, KEY_FILE, KEY_FILE_PASS);
    List<Certificate> authorities = authorities(settings);
    if (authorities.isEmpty() && !settings.get(AUTH_CLIENTS).equals("no")) {
      throw new SettingException(
          "Checking clients' certificates needs tls-ca-cert-file or tls-ca-cert-dir; to serve"
              + " clients without one, set tls-auth-clients no");
    }
    return context(keys, authorities);
  }

  /**
   * For connecting to a primary. As on Redis, it shows the client's certificate, or else the
   * server's. Without authorities of its own, it trusts those of the JVM.
   */
  static SSLContext loadForClient(Settings settings) {
    KeyManager[] keys = {};
    if (settings.file(CLIENT_CERT_FILE) != null) {
      keys = keys(settings, CLIENT_CERT_FILE, CLIENT_KEY_FILE, CLIENT_KEY_FILE_PASS);
    } else if (settings.file(CERT_FILE) != null) {
      keys = keys(settings, CERT_FILE, KEY_FILE, KEY_FILE_PASS);
    }
    List<Certificate> authorities = authorities(settings);
    return context(keys, authorities.isEmpty() ? null : authorities);
  }

  private static KeyManager[] keys(
      Settings settings,
      Setting<String> certFile,
      Setting<String> keyFile,
      Setting<String> password) {
    List<Certificate> chain = read(settings, certFile, file -> certificates(List.of(file)));
    PrivateKey key =
        read(
            settings,
            keyFile,
            file ->
                PrivateKeys.read(
                    Pem.read(file), settings.get(password), chain.get(0).getPublicKey()));
    try {
      KeyStore own = emptyStore();
      own.setKeyEntry(
          "server", key, STORE_PASSWORD.toCharArray(), chain.toArray(Certificate[]::new));
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(own, STORE_PASSWORD.toCharArray());
      return keys.getKeyManagers();
    } catch (IOException | GeneralSecurityException e) {
      throw new SettingException("Cannot use " + certFile.name() + ": " + e.getMessage());
    }
  }

  private static SSLContext context(KeyManager[] keys, @Nullable List<Certificate> authorities) {
    try {
      KeyStore trusted = null;
      if (authorities != null) {
        trusted = emptyStore();
        for (Certificate authority : authorities) {
          trusted.setCertificateEntry("authority-" + trusted.size(), authority);
        }
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(trusted);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys, trust.getTrustManagers(), null);
      return context;
    } catch (IOException | GeneralSecurityException e) {
      throw new SettingException("Cannot use the TLS authorities: " + e.getMessage());
    }
  }

  private static List<Certificate> authorities(Settings settings) {
    List<Certificate> authorities = new ArrayList<>();
    if (settings.file(CA_CERT_FILE) != null) {
      authorities.addAll(read(settings, CA_CERT_FILE, file -> certificates(List.of(file))));
    }
    if (settings.file(CA_CERT_DIR) != null) {
      authorities.addAll(read(settings, CA_CERT_DIR, SslContextLoader::hashedCertificates));
    }
    return authorities;
  }

  /** Like OpenSSL, it trusts only the files that {@code openssl rehash} has named. */
  private static List<Certificate> hashedCertificates(Path directory)
      throws IOException, CertificateException {
    try (Stream<Path> files = Files.list(directory)) {
      List<Path> hashed =
          files
              .filter(file -> String.valueOf(file.getFileName()).matches("[0-9a-f]{8}\\.\\d+"))
              .toList();
      if (hashed.isEmpty()) {
        throw new IOException("it has no hashed name; run openssl rehash on it");
      }
      return certificates(hashed);
    }
  }

  private static List<Certificate> certificates(List<Path> files)
      throws IOException, CertificateException {
    List<Certificate> certificates = new ArrayList<>();
    for (Path file : files) {
      for (Pem block : Pem.read(file)) {
        if (block.label().equals("CERTIFICATE")) {
          certificates.add(
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(new ByteArrayInputStream(block.bytes())));
        }
      }
    }
    if (certificates.isEmpty()) {
      throw new IOException("it holds no certificate in PEM form");
    }
    return certificates;
  }

  private static <T> T read(Settings settings, Setting<String> setting, Parser<T> parser) {
    Path file = settings.file(setting);
    if (file == null) {
      throw new SettingException(
          (setting.equals(CLIENT_KEY_FILE) ? "tls-client-cert-file" : "tls-port")
              + " needs "
              + setting.name());
    }
    try {
      return parser.parse(file);
    } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
      String cause = e instanceof IOException failure ? ConfigText.cause(failure) : e.getMessage();
      throw new SettingException("Cannot use " + setting.name() + " " + file + ": " + cause);
    }
  }

  private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }
}
