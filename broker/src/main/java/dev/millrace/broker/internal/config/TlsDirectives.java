package dev.millrace.broker.internal.config;

import static dev.millrace.broker.internal.config.Setting.Use.AT_START;
import static dev.millrace.broker.internal.config.Syntax.TEXT;
import static dev.millrace.broker.internal.config.Syntax.oneOf;

import java.util.List;

/** The settings of the TLS port. No client may change them, since it could then choose a file. */
public final class TlsDirectives {
  public static final Setting<Long> PORT =
      new Setting<>("tls-port", AT_START, Syntax.integer(0, 65535), "0");
  public static final Setting<String> CERT_FILE = text("tls-cert-file");
  public static final Setting<String> KEY_FILE = text("tls-key-file");
  public static final Setting<String> KEY_FILE_PASS = text("tls-key-file-pass");
  public static final Setting<String> CLIENT_CERT_FILE = text("tls-client-cert-file");
  public static final Setting<String> CLIENT_KEY_FILE = text("tls-client-key-file");
  public static final Setting<String> CLIENT_KEY_FILE_PASS = text("tls-client-key-file-pass");
  public static final Setting<String> CA_CERT_FILE = text("tls-ca-cert-file");
  public static final Setting<String> CA_CERT_DIR = text("tls-ca-cert-dir");
  public static final Setting<String> AUTH_CLIENTS =
      new Setting<>("tls-auth-clients", AT_START, oneOf("no", "yes", "optional"), "yes");
  public static final Setting<Boolean> AUTH_CLIENTS_USER =
      new Setting<>(
          "tls-auth-clients-user",
          AT_START,
          Syntax.of(TlsDirectives::namesUser, names -> names ? "CN" : "off"),
          "off");
  public static final Setting<String> PROTOCOLS =
      new Setting<>("tls-protocols", AT_START, Syntax.WORDS, "");
  public static final Setting<String> CIPHERS = text("tls-ciphers");
  public static final Setting<String> CIPHERSUITES = text("tls-ciphersuites");
  public static final Setting<Boolean> PREFER_SERVER_CIPHERS =
      new Setting<>("tls-prefer-server-ciphers", AT_START, Syntax.YES_OR_NO, "no");

  static final List<Setting<?>> ALL =
      List.of(
          PORT,
          CERT_FILE,
          KEY_FILE,
          KEY_FILE_PASS,
          CLIENT_CERT_FILE,
          CLIENT_KEY_FILE,
          CLIENT_KEY_FILE_PASS,
          CA_CERT_FILE,
          CA_CERT_DIR,
          AUTH_CLIENTS,
          AUTH_CLIENTS_USER,
          PROTOCOLS,
          CIPHERS,
          CIPHERSUITES,
          PREFER_SERVER_CIPHERS);

  /** Those that name a file or directory. */
  public static final List<Setting<String>> FILES =
      List.of(CERT_FILE, KEY_FILE, CLIENT_CERT_FILE, CLIENT_KEY_FILE, CA_CERT_FILE, CA_CERT_DIR);

  private TlsDirectives() {}

  private static Setting<String> text(String name) {
    return new Setting<>(name, AT_START, TEXT, "");
  }

  private static boolean namesUser(String text) {
    boolean names = text.equalsIgnoreCase("CN");
    Syntax.require(names || text.equalsIgnoreCase("off"), "argument must be 'CN' or 'off'");
    return names;
  }
}
