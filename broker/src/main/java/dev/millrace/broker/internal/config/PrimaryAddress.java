package dev.millrace.broker.internal.config;

import java.util.List;
import java.util.Optional;

/** The Redis or Valkey server that {@code replicaof} names. */
public record PrimaryAddress(String host, int port) {
  static final Syntax<Optional<PrimaryAddress>> SYNTAX =
      Syntax.list(PrimaryAddress::parse, address -> address.map(PrimaryAddress::words).orElse(""));

  private static Optional<PrimaryAddress> parse(String text) {
    List<String> words = Syntax.words(text);
    if (words.isEmpty() || String.join(" ", words).equalsIgnoreCase("no one")) {
      return Optional.empty();
    }
    Syntax.require(words.size() == 2, "it takes a host and a port");
    long port = Syntax.parseInteger(words.get(1));
    Syntax.require(port > 0 && port <= 65535, "Invalid master port");
    return Optional.of(new PrimaryAddress(words.get(0), (int) port));
  }

  /** As the directive has it. */
  public String words() {
    return host + " " + port;
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
