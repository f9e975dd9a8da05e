package dev.millrace.server.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.TlsDirectives;
import io.netty.handler.ssl.CipherSuiteConverter;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Makes an {@link SSLEngine} for each connection to a TLS port, and reloads the certificate and key
 * when their files change. Any thread may call.
 */
public final class Tls {
  private static final List<String> PROTOCOLS = List.of("TLSv1.2", "TLSv1.3");

  private final Settings settings;
  private final SSLParameters parameters;
  private SSLContext context;
  private List<Long> fileTimes;

  /** Throws {@link SettingException} for settings or files that cannot be used. */
  public Tls(Settings settings) {
    this.settings = settings;
    fileTimes = fileTimes();
    context = SslContextLoader.load(settings);
    parameters = context.getDefaultSSLParameters();
    parameters.setProtocols(protocols());
    List<String> offered = List.of(parameters.getCipherSuites());
    parameters.setCipherSuites(
        Stream.concat(
                choose(TlsDirectives.CIPHERSUITES, offered.stream().filter(Tls::isTls13).toList()),
                choose(
                    TlsDirectives.CIPHERS,
                    offered.stream().filter(suite -> !isTls13(suite)).toList()))
            .toArray(String[]::new));
    parameters.setUseCipherSuitesOrder(settings.get(TlsDirectives.PREFER_SERVER_CIPHERS));
    switch (settings.get(TlsDirectives.AUTH_CLIENTS)) {
      case "yes" -> parameters.setNeedClientAuth(true);
      case "optional" -> parameters.setWantClientAuth(true);
      default -> {}
    }
  }

  public synchronized SSLEngine newEngine() {
    renewIfChanged();
    SSLEngine engine = context.createSSLEngine();
    engine.setUseClientMode(false);
    engine.setSSLParameters(parameters);
    return engine;
  }

  /**
   * After a handshake: the user that the client's certificate names, if certificates name users.
   */
  public @Nullable String certifiedUser(SSLEngine engine) {
    if (!settings.get(TlsDirectives.AUTH_CLIENTS_USER)) {
      return null;
    }
    try {
      return new LdapName(engine.getSession().getPeerPrincipal().getName())
          .getRdns().stream()
              .filter(part -> part.getType().equals("CN"))
              .map(part -> Bytes.text(part.getValue().toString().getBytes(UTF_8)))
              .findFirst()
              .orElse(null);
    } catch (SSLPeerUnverifiedException | InvalidNameException noName) {
      return null;
    }
  }

  private void renewIfChanged() {
    List<Long> times = fileTimes();
    if (!times.equals(fileTimes)) {
      fileTimes = times;
      try {
        context = SslContextLoader.load(settings);
        LoggerFactory.getLogger(Tls.class).info("Using the changed TLS files");
      } catch (SettingException e) {
        LoggerFactory.getLogger(Tls.class)
            .warn("Keeping the earlier TLS files. {}", e.getMessage());
      }
    }
  }

  private List<Long> fileTimes() {
    return TlsDirectives.FILES.stream()
        .map(settings::file)
        .filter(Objects::nonNull)
        .map(file -> file.toFile().lastModified())
        .toList();
  }

  private String[] protocols() {
    String text = settings.get(TlsDirectives.PROTOCOLS).strip();
    List<String> names = text.isEmpty() ? PROTOCOLS : List.of(text.split(" +"));
    return names.stream()
        .map(
            name ->
                PROTOCOLS.stream()
                    .filter(name::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(
                        () ->
                            new SettingException(
                                "tls-protocols may name only TLSv1.2 and TLSv1.3")))
        .toArray(String[]::new);
  }

  /** The suites that a setting lists by OpenSSL's or the standard's names, or else all. */
  private Stream<String> choose(Setting<String> setting, List<String> offered) {
    String text = settings.get(setting);
    return text.isEmpty()
        ? offered.stream()
        : Arrays.stream(text.split("[:, ]+"))
            .map(
                name -> {
                  String suite =
                      offered.contains(name) ? name : CipherSuiteConverter.toJava(name, "TLS");
                  if (suite == null || !offered.contains(suite)) {
                    throw new SettingException(
                        setting.name()
                            + ": '"
                            + name
                            + "' is not the name of a cipher that this JVM offers");
                  }
                  return suite;
                });
  }

  private static boolean isTls13(String suite) {
    return suite.startsWith("TLS_AES_") || suite.startsWith("TLS_CHACHA20_");
  }
}
