package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisURI;
import io.lettuce.core.SslVerifyMode;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a URL says. Lettuce's own reader guesses at what it does not understand, so this one refuses
 * it. No message repeats any of the text, since a misplaced password could be anywhere in it.
 */
final class BrokerUrl {
  private static final int DEFAULT_PORT = 6379;
  private static final Duration MAX_TIMEOUT = Duration.ofDays(365);
  private static final Pattern NEXT_URL = Pattern.compile("(?i),\\s*(?=rediss?://)");
  private static final Pattern PARTS =
      Pattern.compile(
          "(?is)(?<scheme>rediss?)://(?:(?<login>.*)@)?"
              + "(?<hosts>[^/?]*)(?<path>[^?]*)(?:\\?(?<options>.*))?");
  private static final Pattern HOST =
      Pattern.compile("(?:\\[([\\p{XDigit}:.]+(?:%[\\w.-]+)?)]|([\\w.-]+))(?::([^:]*))?");
  private static final Pattern DURATION = Pattern.compile("(\\d{1,9})(ms|s|m|h|d)");
  private static final Map<String, ChronoUnit> UNITS =
      Map.of(
          "ms", ChronoUnit.MILLIS,
          "s", ChronoUnit.SECONDS,
          "m", ChronoUnit.MINUTES,
          "h", ChronoUnit.HOURS,
          "d", ChronoUnit.DAYS);

  final List<Address> addresses = new ArrayList<>();
  Duration timeout = Duration.ofSeconds(60);
  boolean tls;

  private final Set<String> given = new HashSet<>();

  private String user = "";
  private String password = "";
  private String clientName = "";
  private int database;
  private SslVerifyMode verifyPeer = SslVerifyMode.FULL;

  /** Reads one URL, or several with commas between them that differ only in their addresses. */
  static BrokerUrl parse(String text) {
    List<BrokerUrl> urls = NEXT_URL.splitAsStream(text.strip()).map(BrokerUrl::new).toList();
    BrokerUrl first = urls.get(0);
    for (BrokerUrl other : urls.subList(1, urls.size())) {
      if (!other.settings().equals(first.settings())) {
        throw bad("several URLs must have the same scheme, user, password, database and options");
      }
      first.addresses.addAll(other.addresses);
    }
    return first;
  }

  private BrokerUrl(String text) {
    Matcher parts = PARTS.matcher(text);
    if (!parts.matches()) {
      throw bad("it must begin with redis://, or with rediss:// for TLS");
    }
    tls = parts.group("scheme").equalsIgnoreCase("rediss");
    if (parts.group("login") != null) {
      readLogin(parts.group("login"));
    }
    String path = parts.group("path");
    for (String host : parts.group("hosts").split(",", -1)) {
      addresses.add(address(host.strip()));
    }
    if (path.length() > 1) {
      readOption("database=" + path.substring(1));
    }
    if (parts.group("options") != null) {
      Pattern.compile("[&;]")
          .splitAsStream(parts.group("options"))
          .filter(option -> !option.isEmpty())
          .forEach(this::readOption);
    }
  }

  /** For one connection, whose handshake may take so long. */
  RedisURI toLettuce(Address node, Duration handshakeTimeout) {
    RedisURI.Builder uri =
        RedisURI.Builder.redis(node.host(), node.port()).withSsl(tls).withVerifyPeer(verifyPeer);
    if (!password.isEmpty()) {
      if (user.isEmpty()) {
        uri.withPassword(password.toCharArray());
      } else {
        uri.withAuthentication(user, password.toCharArray());
      }
    }
    if (!clientName.isEmpty()) {
      uri.withClientName(clientName);
    }
    return uri.withDatabase(database).withTimeout(handshakeTimeout).build();
  }

  private List<Object> settings() {
    return List.of(tls, user, password, clientName, database, timeout, verifyPeer);
  }

  private void readLogin(String login) {
    if (login.chars().anyMatch(c -> c <= ' ' || "/?#".indexOf(c) >= 0)) {
      throw bad("in a user or password, write / as %2F, ? as %3F, # as %23 and a space as %20");
    }
    int colon = login.indexOf(':');
    if (colon < 0 && !login.isEmpty()) {
      throw bad("what stands before the @ has no colon; write :password@ or user:password@");
    }
    user = decode(login.substring(0, Math.max(colon, 0)));
    password = decode(login.substring(colon + 1));
    if (password.isEmpty() && !user.isEmpty() && !user.equals("default")) {
      throw bad("it names a user, but the password is empty; a user with nopass takes any");
    }
  }

  private static Address address(String text) {
    Matcher host = HOST.matcher(text);
    if (!host.matches()) {
      throw bad(
          text.isEmpty() || text.matches(":[^:]*")
              ? "a host is missing"
              : "a host must be a name, an IPv4 address, or an IPv6 address in brackets");
    }
    String port = host.group(3) != null ? host.group(3) : Integer.toString(DEFAULT_PORT);
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 0xFFFF) {
      throw bad("a port must be a number from 1 to 65535");
    }
    return new Address(host.group(host.group(1) != null ? 1 : 2), Integer.parseInt(port));
  }

  private void readOption(String option) {
    int equals = option.indexOf('=');
    String name = option.substring(0, Math.max(equals, 0)).toLowerCase(Locale.ROOT);
    String value = decode(option.substring(equals + 1));
    switch (name) {
      case "timeout" -> timeout = duration(value.toLowerCase(Locale.ROOT));
      case "database", "db" -> {
        if (!value.matches("\\d{1,9}")) {
          throw bad("the database must be a number");
        }
        database = Integer.parseInt(value);
        name = "database";
      }
      case "clientname" -> {
        if (!value.matches("\\p{Graph}+")) {
          throw bad("clientName must be ASCII without spaces");
        }
        clientName = value;
      }
      case "verifypeer" -> {
        if (!tls || !value.matches("(?i)full|ca|none")) {
          throw bad("verifyPeer needs rediss://, and must be FULL, CA or NONE");
        }
        verifyPeer = SslVerifyMode.valueOf(value.toUpperCase(Locale.ROOT));
      }
      default ->
          throw bad(
              "an option is unknown; there are timeout=, database=, clientName=, verifyPeer=");
    }
    if (!given.add(name)) {
      throw bad("it gives the " + name + " twice");
    }
  }

  private static Duration duration(String text) {
    Matcher parts = DURATION.matcher(text);
    if (!parts.matches()) {
      throw bad("the timeout needs a whole number and a unit (ms, s, m, h, d), as in timeout=30s");
    }
    Duration time = Duration.of(Long.parseLong(parts.group(1)), UNITS.get(parts.group(2)));
    if (time.isZero() || time.compareTo(MAX_TIMEOUT) > 0) {
      throw bad("the timeout must be from 1ms to 365d");
    }
    return time;
  }

  private static String decode(String text) {
    if (Pattern.compile("%(?!\\p{XDigit}{2})").matcher(text).find()) {
      throw bad("a % must begin an escape; write % itself as %25");
    }
    // Only in a web form does a plus sign stand for a space.
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  private static IllegalArgumentException bad(String cause) {
    return new IllegalArgumentException(
        "the URL is not of the form redis://[[user]:password@]host[:port][/database]: " + cause);
  }
}
