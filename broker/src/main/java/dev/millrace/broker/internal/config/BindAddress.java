package dev.millrace.broker.internal.config;

import java.util.List;
import java.util.stream.Collectors;

/**
 * One word of {@code bind}.
 *
 * @param host a name or address; {@code *} means all of IPv4, and {@code ::*} all of IPv6
 * @param optional whether to go on if the machine lacks this address; written as a leading dash
 */
public record BindAddress(String host, boolean optional) {
  static final Syntax<List<BindAddress>> LIST =
      Syntax.list(
          text -> Syntax.words(text).stream().map(BindAddress::parse).toList(),
          list -> list.stream().map(BindAddress::toString).collect(Collectors.joining(" ")));

  /** The host with its wildcard spelled as an address. */
  public String literalHost() {
    return switch (host) {
      case "*" -> "0.0.0.0";
      case "::*" -> "::";
      default -> host;
    };
  }

  @Override
  public String toString() {
    return (optional ? "-" : "") + host;
  }

  private static BindAddress parse(String word) {
    boolean optional = word.startsWith("-");
    return new BindAddress(optional ? word.substring(1) : word, optional);
  }
}
